/* Yuree runs the .vmfb files of the IREE compiler out of one block of memory that you lend it.
 *
 * A runtime may be used by one thread at a time. Pointers may not be null unless that is stated.
 *
 * Generated from platform/c/src by `cargo xtask header`. */

#ifndef YUREE_H
#define YUREE_H

#include <stddef.h>
#include <stdint.h>

// The part of the arena that the runtime itself takes. Add it to what `yuree inspect` asks for.
#define YUREE_RUNTIME_BYTES 2048

// In the shape of a `yuree_spec`, a size that each call chooses.
#define YUREE_DYNAMIC 4294967295

// The most dimensions of a tensor.
#define YUREE_MOST_DIMENSIONS 10

// A runtime, which lives at the start of its arena.
typedef struct yuree_runtime yuree_runtime;

// How a function ended. After a failure `yuree_message` has the details, and the runtime stays usable.
typedef uint32_t yuree_status;

// What a `yuree_value` is, and which of its fields count.
typedef uint32_t yuree_kind;

// The type of a tensor's elements. These are IREE's numbers, and its others can be given too.
// Integers of one width are interchangeable, and results mostly have the type with no sign.
typedef uint32_t yuree_element;

// An input or a result. One whose other fields are zero is a tensor.
typedef struct {
  // What it is.
  yuree_kind kind;
  // The type of the number, or of each element.
  yuree_element element;
  // An integer's value.
  int64_t integer;
  // A float's value.
  double real;
  // The elements in row-major order. An input may have any alignment; a result is aligned.
  const void *data;
  // The size of `data`, which must fit the shape exactly.
  size_t byte_length;
  // How many of `shape` count.
  size_t rank;
  // The size of each dimension, outermost first.
  size_t shape[YUREE_MOST_DIMENSIONS];
} yuree_value;

// How the `vmla` driver runs kernels.
typedef uint32_t yuree_engine;

// The one symbol of an object file of kernels, whose name is in the header that the compiler writes
// beside it.
typedef const void *(*yuree_library_query)(uint32_t version, const void *environment);

// Bytes of the arena, not counting `YUREE_RUNTIME_BYTES`.
typedef struct {
  // In use now.
  size_t used;
  // The least that suffices for all that was done since the module was loaded.
  size_t peak;
  // All that there is.
  size_t capacity;
} yuree_memory_use;

// An input or a result, as the model describes it.
typedef struct {
  // Its kind, type, shape and length. With `data` and any dynamic sizes filled in, this is an
  // input for `yuree_call`. The kind is `YUREE_OTHER` where the module records nothing.
  yuree_value value;
  // As for a function. It may be empty.
  const char *name;
  // Its length in bytes.
  size_t name_length;
  // The number of elements. This and `value.byte_length` are 0 if a size is dynamic.
  size_t element_count;
  // If it is not 0, an element `q` stands for `scale * (q - zero_point)`.
  float scale;
  // The element that stands for zero.
  int32_t zero_point;
} yuree_spec;

// One of a model's functions.
typedef struct {
  // It lies in the model, and does not end in a NUL: print it with `%.*s`.
  const char *name;
  // Its length in bytes.
  size_t name_length;
  // How many inputs it takes.
  size_t input_count;
  // How many results it gives.
  size_t output_count;
} yuree_function;

// The fastest engine that the library was built with.
#define YUREE_ENGINE_FASTEST 0

// Interprets every instruction, in the least memory.
#define YUREE_ENGINE_REFERENCE 1

// Success.
#define YUREE_OK 0

// The fuel ran out, and `yuree_run` goes on from there. This is no failure.
#define YUREE_PAUSED 1

// A pointer, a name, an index or an input is wrong.
#define YUREE_INVALID_ARGUMENT 2

// No module is loaded, or a call is paused, or none is.
#define YUREE_WRONG_STATE 3

// The bytes are no module or program, or a damaged one.
#define YUREE_BAD_MODULE 4

// The module needs a version, a feature, an import or a device that this runtime lacks.
#define YUREE_UNSUPPORTED 5

// The arena is too small.
#define YUREE_OUT_OF_MEMORY 6

// The call did not finish within its fuel.
#define YUREE_OUT_OF_FUEL 7

// The program, or the device that ran it, failed.
#define YUREE_FAILED 8

// A truth value in one byte.
#define YUREE_BOOL 318767112

// `i8`
#define YUREE_I8 268435464

// `i16`
#define YUREE_I16 268435472

// `i32`
#define YUREE_I32 268435488

// `i64`
#define YUREE_I64 268435520

// `ui8`
#define YUREE_U8 301989896

// `ui16`
#define YUREE_U16 301989904

// `ui32`
#define YUREE_U32 301989920

// `ui64`
#define YUREE_U64 301989952

// `f16`
#define YUREE_F16 553648144

// `f32`
#define YUREE_F32 553648160

// `f64`
#define YUREE_F64 553648192

// `bf16`
#define YUREE_BF16 570425360

// A read-only tensor: `element`, `rank`, `shape`, `data` and `byte_length`.
#define YUREE_TENSOR 0

// An input tensor that the function updates in place.
#define YUREE_WRITABLE_TENSOR 1

// An input that receives a result (`iree.abi.output`): `data` and `byte_length`.
#define YUREE_STORAGE 2

// A read-only buffer with no shape: `data` and `byte_length`.
#define YUREE_BYTES 3

// A plain number: `element`, and `integer` for `YUREE_I32` and `YUREE_I64` or `real` for
// `YUREE_F32` and `YUREE_F64`.
#define YUREE_NUMBER 4

// A null ref.
#define YUREE_NULL 5

// A result that C cannot read, such as a list.
#define YUREE_OTHER 6

// An input that is the last call's result at the index `integer`, left where it lies. Not on bare
// metal.
#define YUREE_OUTPUT 7

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Verifies the `.vmfb` module or `.vmla` program in the `size` bytes at `module`, and runs its
// initialiser. It replaces the one before, which stays loaded if these bytes are not a whole file.
// They are used in place, so keep them unchanged for as long as it is loaded. A program needs no
// device. Loading the same bytes again puts the state back.
yuree_status yuree_load(yuree_runtime *runtime, const void *module, size_t size);

// As `yuree_load`, but leaves the initialiser to `yuree_run` or `yuree_finish`.
yuree_status yuree_start_load(yuree_runtime *runtime, const void *module, size_t size);

// Drops the module and any call in progress. The module's bytes may then be changed or freed.
yuree_status yuree_unload(yuree_runtime *runtime);

// Calls the function called `name` with `input_count` inputs, and runs it to its end. A null
// `name` stands for `main`, or for the sole function. There may be 16 inputs on bare metal, and
// 1,024 elsewhere.
yuree_status yuree_call(yuree_runtime *runtime,
                        const char *name,
                        const yuree_value *inputs,
                        size_t input_count);

// As `yuree_call`, but leaves the work to `yuree_run` or `yuree_finish`. The inputs' data is not
// copied: keep it unchanged until the call is done, has failed or is cancelled.
yuree_status yuree_start(yuree_runtime *runtime,
                         const char *name,
                         const yuree_value *inputs,
                         size_t input_count);

// Gives the place in the arena of one of a program's inputs, and ends the last call's results. An
// input that is written there, with `data` pointing to it, is not copied. A call uses its inputs
// up, so ask again before each. With a module this gives `YUREE_UNSUPPORTED`.
yuree_status yuree_input_buffer(yuree_runtime *runtime, size_t index, void **buffer);

// Runs the call in progress for about `fuel` instructions, inside kernels too. Gives `YUREE_OK`
// once it is done, and `YUREE_PAUSED` before that. Where it pauses does not change its results.
yuree_status yuree_run(yuree_runtime *runtime, uint64_t fuel);

// Runs the call in progress to its end, or ends it with `YUREE_OUT_OF_FUEL` once `fuel` is spent.
yuree_status yuree_finish(yuree_runtime *runtime, uint64_t fuel);

// Abandons the call in progress, if there is one, and frees all that it held. A program that was
// paused, or that spent its fuel, goes back to its first state.
void yuree_cancel(yuree_runtime *runtime);

// How many results the call that has just finished gave.
size_t yuree_output_count(const yuree_runtime *runtime);

// Describes one result of the call that has just finished. Its data stays valid until the runtime
// is used for anything other than reading results.
yuree_status yuree_output(yuree_runtime *runtime, size_t index, yuree_value *output);

// Adds the sandboxed device that runs modules compiled for `vmvx`. It is safe with any module.
yuree_status yuree_add_vmla(yuree_runtime *runtime, yuree_engine engine);

// As `yuree_add_vmla` with the fastest engine, and lends it `size` bytes outside the arena, at any
// alignment, until `yuree_destroy`. They only buy speed: weights are packed there once, not in each
// call, for programs too. `yuree_packing_bytes` is enough.
yuree_status yuree_add_vmla_with_packing(yuree_runtime *runtime, void *memory, size_t size);

// Adds a device that runs `llvm-cpu` kernels which are linked into the program. The array must
// outlive the runtime. Kernels check nothing, so the modules and their inputs must be trusted.
yuree_status yuree_add_linked_kernels(yuree_runtime *runtime,
                                      const yuree_library_query *libraries,
                                      size_t count);

// Adds a device that runs the `llvm-cpu` kernels that a module holds. It needs an operating
// system. Kernels check nothing, so the modules and their inputs must be trusted.
yuree_status yuree_add_cpu(yuree_runtime *runtime);

// Adds the CUDA device numbered `index`. Its modules must be trusted.
yuree_status yuree_add_cuda(yuree_runtime *runtime, size_t index);

// Adds the Vulkan device numbered `index`. Its modules must be trusted.
yuree_status yuree_add_vulkan(yuree_runtime *runtime, size_t index);

// Spreads large kernels over `count` threads, of which the caller's is one. Results do not depend
// on their number. Call it once, before adding a device or loading a program. It needs an
// operating system.
yuree_status yuree_set_threads(yuree_runtime *runtime, size_t count);

// Reads an `.irpa`, `.safetensors` or `.gguf` file, whose weights the modules loaded from now on
// find under `scope`. That is usually empty, and may be null. It needs an operating system.
yuree_status yuree_add_parameters(yuree_runtime *runtime, const char *scope, const char *path);

// Makes a runtime that takes all its memory from the `size` bytes at `arena`, which may have any
// alignment. Leave them alone until `yuree_destroy`. Add a device before loading a `.vmfb` module.
yuree_status yuree_create(void *arena, size_t size, yuree_runtime **runtime);

// The least arena for the program in the `size` bytes at `file`, with `YUREE_RUNTIME_BYTES`. It is
// 0 for anything else, such as a module, whose need `yuree inspect` finds by running it.
size_t yuree_arena_bytes(const void *file, size_t size);

// How much memory for `yuree_add_vmla_with_packing` suits the module or program in the `size` bytes
// at `file`. Much of it may never be touched.
size_t yuree_packing_bytes(const void *file, size_t size);

// Closes the runtime's devices, and gives the arena back. `runtime` may be null.
void yuree_destroy(yuree_runtime *runtime);

// Why the last failure happened, and what to do about it. The text lasts until the next failure.
// `runtime` may be the null that a failed `yuree_create` left.
const char *yuree_message(const yuree_runtime *runtime);

// Says how much of the arena is taken. The last call's results are freed first.
yuree_status yuree_memory(yuree_runtime *runtime, yuree_memory_use *memory);

// Writes the `count` elements of `spec`'s type that are nearest to `reals`, with halves away from
// zero as in TensorFlow Lite. For a tensor of `f32` it copies them. Gives `YUREE_INVALID_ARGUMENT`,
// and no message, for any other tensor that has no scale.
yuree_status yuree_quantise(const yuree_spec *spec,
                            const float *reals,
                            size_t count,
                            void *elements);

// The reverse of `yuree_quantise`.
yuree_status yuree_dequantise(const yuree_spec *spec,
                              const void *elements,
                              size_t count,
                              float *reals);

// How many functions the loaded model has. Neither this nor the three below end a call or its
// results.
size_t yuree_function_count(const yuree_runtime *runtime);

// Describes the function numbered `index`.
yuree_status yuree_function_at(yuree_runtime *runtime, size_t index, yuree_function *function);

// Describes one input of `function`, which is named as for `yuree_call`.
yuree_status yuree_input_spec(yuree_runtime *runtime,
                              const char *function,
                              size_t index,
                              yuree_spec *spec);

// Describes one result of `function`, which is named as for `yuree_call`.
yuree_status yuree_output_spec(yuree_runtime *runtime,
                               const char *function,
                               size_t index,
                               yuree_spec *spec);

// A few fixed words for `status`.
const char *yuree_status_text(yuree_status status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* YUREE_H */
