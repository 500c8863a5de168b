// `cargo xtask c` runs this from the root of the checkout.

#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "yuree.h"

#define FAILS(call, status, words) \
  assert((call) == (status) && strstr(yuree_message(runtime), (words)))
#define VECTOR(type, array)                                                  \
  {.element = (type), .rank = 1, .shape = {sizeof(array) / sizeof *(array)}, \
   .data = (array), .byte_length = sizeof(array)}

static char arena[256 * 1024];
static char module[256 * 1024];
static size_t module_size;
static yuree_runtime *runtime;

static void read_module(const char *path) {
  FILE *file = fopen(path, "rb");
  assert(file);
  module_size = fread(module, 1, sizeof module, file);
  assert(feof(file));
  fclose(file);
}

static void open_runtime(size_t offset, size_t size, yuree_engine engine) {
  yuree_destroy(runtime);
  assert(yuree_create(arena + offset, size, &runtime) == YUREE_OK);
  assert(yuree_add_vmla(runtime, engine) == YUREE_OK);
}

static void load(const char *path) {
  open_runtime(0, sizeof arena, YUREE_ENGINE_FASTEST);
  read_module(path);
  assert(yuree_load(runtime, module, module_size) == YUREE_OK);
}

static yuree_value output(size_t index) {
  yuree_value value;
  assert(yuree_output(runtime, index, &value) == YUREE_OK);
  return value;
}

static void values_pass_both_ways(void) {
  load("tests/conformance/fixtures/signatures.vmfb");
  float half = 0.5f;
  yuree_value inputs[] = {
      {.kind = YUREE_NUMBER, .element = YUREE_I32, .integer = -4},
      {.kind = YUREE_NUMBER, .element = YUREE_I64, .integer = INT64_C(1) << 40},
      {.element = YUREE_F32, .data = &half, .byte_length = sizeof half},
      {.kind = YUREE_NUMBER, .element = YUREE_F32, .real = 1.25},
  };
  assert(yuree_call(runtime, "scalars", inputs, 4) == YUREE_OK);
  assert(yuree_output_count(runtime) == 4);
  assert(output(0).element == YUREE_F32 && output(0).real == 2.5);
  assert(output(1).kind == YUREE_TENSOR && *(const float *)output(1).data == 1);
  assert(output(2).integer == INT64_C(1) << 41 && output(3).integer == -8);

  assert(yuree_call(runtime, "constant", NULL, 0) == YUREE_OK);
  yuree_value table = output(0);
  assert(table.element == YUREE_I64 && table.rank == 2 && table.shape[1] == 2);
  assert(table.byte_length == 32 && ((const int64_t *)table.data)[3] == 5000000000);

  float values[] = {1, 2, 3, 4}, storage[4] = {0};
  yuree_value pair[] = {VECTOR(YUREE_F32, values), VECTOR(YUREE_F32, storage)};
  pair[1].kind = YUREE_STORAGE;
  assert(yuree_call(runtime, "square_into", pair, 2) == YUREE_OK && storage[3] == 16);
  pair[1].kind = YUREE_WRITABLE_TENSOR;
  assert(yuree_call(runtime, "negate_into", pair, 2) == YUREE_OK && storage[3] == -4);
}

static void mistakes_are_named(void) {
  load("tests/conformance/fixtures/signatures.vmfb");
  int16_t data[] = {1, 2, 3};
  const yuree_value good = VECTOR(YUREE_I16, data);
  yuree_value bad;
#define REFUSED(change, words) \
  bad = good, change;          \
  FAILS(yuree_call(runtime, "identity", &bad, 1), YUREE_INVALID_ARGUMENT, words)
  REFUSED(bad.data = NULL, "data is null");
  REFUSED(bad.rank = 11, "rank");
  REFUSED(bad.kind = 99, "kind");
  REFUSED(bad.element = 0, "element");
  REFUSED(bad.byte_length = 3, "takes 6 bytes, but its data has 3");
  const yuree_value pair[] = {good, good};
  FAILS(yuree_call(runtime, "multiply", pair, 2), YUREE_INVALID_ARGUMENT, "must be 2x3xf32");
  FAILS(yuree_call(runtime, "absent", NULL, 0), YUREE_INVALID_ARGUMENT, "`absent`");
  FAILS(yuree_call(runtime, NULL, NULL, 0), YUREE_INVALID_ARGUMENT, "`name`");
  FAILS(yuree_call(runtime, "identity", NULL, 1), YUREE_INVALID_ARGUMENT, "`inputs`");
  FAILS(yuree_output(runtime, 0, &bad), YUREE_WRONG_STATE, "no results");
  FAILS(yuree_run(runtime, 1), YUREE_WRONG_STATE, "start one");
  FAILS(yuree_add_vmla(runtime, YUREE_ENGINE_FASTEST), YUREE_WRONG_STATE, "already");
  FAILS(yuree_load(runtime, "some text", 9), YUREE_BAD_MODULE, "not an IREE module");
  FAILS(yuree_load(runtime, module, 500), YUREE_BAD_MODULE, "truncated");
  assert(yuree_call(NULL, "identity", &good, 1) == YUREE_INVALID_ARGUMENT);

  assert(yuree_call(runtime, "identity", &good, 1) == YUREE_OK);
  FAILS(yuree_output(runtime, 1, &bad), YUREE_INVALID_ARGUMENT, "no result 1");
  REFUSED(bad = output(0), "YUREE_OUTPUT");
  assert(yuree_call(runtime, "identity", &good, 1) == YUREE_OK);
  const void *place = output(0).data;
  assert(yuree_call(runtime, "identity", &(yuree_value){.kind = YUREE_OUTPUT}, 1) == YUREE_OK);
  assert(output(0).data == place && memcmp(place, data, sizeof data) == 0);
  REFUSED(bad = ((yuree_value){.kind = YUREE_OUTPUT, .integer = 1}), "no result 1");
  assert(yuree_unload(runtime) == YUREE_OK);
  FAILS(yuree_call(runtime, "identity", &good, 1), YUREE_WRONG_STATE, "no module");
}

#define IS_NAMED(thing, text) \
  ((thing).name_length == strlen(text) && memcmp((thing).name, (text), strlen(text)) == 0)

static void signatures_are_read_and_results_stay(void) {
  load("tests/conformance/fixtures/named.vmfb");
  yuree_function function;
  assert(yuree_function_count(runtime) == 2 && yuree_function_at(runtime, 0, &function) == YUREE_OK);
  assert(IS_NAMED(function, "mask") && function.input_count == 3 && function.output_count == 2);
  FAILS(yuree_function_at(runtime, 2, &function), YUREE_INVALID_ARGUMENT, "no function");

  yuree_spec ids, gain, kept;
  assert(yuree_input_spec(runtime, "mask", 0, &ids) == YUREE_OK && IS_NAMED(ids, "ids"));
  assert(ids.value.element == YUREE_U8 && ids.value.rank == 2 && ids.element_count == 0);
  assert(ids.value.shape[1] == YUREE_DYNAMIC && ids.scale == 0.1f && ids.zero_point == -128);
  assert(yuree_input_spec(runtime, "mask", 1, &gain) == YUREE_OK);
  assert(gain.value.kind == YUREE_NUMBER && gain.value.element == YUREE_F32 && gain.scale == 0);
  FAILS(yuree_input_spec(runtime, "mask", 3, &kept), YUREE_INVALID_ARGUMENT, "`index`");
  FAILS(yuree_input_spec(runtime, NULL, 0, &kept), YUREE_INVALID_ARGUMENT, "no sole function");

  uint8_t elements[3];
  assert(yuree_quantise(&ids, (float[]){19.2f, -5, 99}, 3, elements) == YUREE_OK);
  assert(elements[0] == 64 && elements[1] == 0 && elements[2] == 255);
  ids.value.data = elements, ids.value.byte_length = ids.value.shape[0] = 3, ids.value.rank = 1;
  FAILS(yuree_call(runtime, "mask", (yuree_value[]){ids.value, gain.value, ids.value}, 3),
        YUREE_INVALID_ARGUMENT, "ids must be ?x?xui8, but is 3xui8");
  ids.value.rank = 2, ids.value.shape[1] = 1;
  assert(yuree_call(runtime, "mask", (yuree_value[]){ids.value, gain.value, ids.value}, 3) == 0);

  float reals[3];
  assert(yuree_output_spec(runtime, "mask", 0, &kept) == YUREE_OK && IS_NAMED(kept, "kept"));
  assert(yuree_dequantise(&kept, output(0).data, 3, reals) == YUREE_OK);
  assert(reals[0] == 0.25f && reals[1] == 0 && reals[2] == 255 / 256.0f);

  assert(yuree_input_spec(runtime, "swap", 1, &ids) == YUREE_OK && ids.value.byte_length == 8);
  assert(yuree_quantise(&ids, reals, 2, elements) == YUREE_INVALID_ARGUMENT);
  assert(yuree_unload(runtime) == YUREE_OK && yuree_function_count(runtime) == 0);
}

static void weights_and_threads_come_from_the_host(void) {
  yuree_destroy(runtime);
  assert(yuree_create(arena, sizeof arena, &runtime) == YUREE_OK);
  FAILS(yuree_set_threads(runtime, 0), YUREE_INVALID_ARGUMENT, "from 1");
  assert(yuree_set_threads(runtime, 2) == YUREE_OK);
  assert(yuree_add_vmla(runtime, YUREE_ENGINE_FASTEST) == YUREE_OK);
  FAILS(yuree_set_threads(runtime, 2), YUREE_WRONG_STATE, "before adding a device");

  read_module("platform/std/tests/fixtures/load.vmfb");
  FAILS(yuree_load(runtime, module, module_size), YUREE_UNSUPPORTED, "scope `model`");
  FAILS(yuree_add_parameters(runtime, NULL, "absent.irpa"), YUREE_INVALID_ARGUMENT, "absent.irpa");
  FAILS(yuree_add_parameters(runtime, NULL, "README.md"), YUREE_BAD_MODULE, "not a parameter");
  const char *weights = "platform/std/tests/fixtures/weights.safetensors";
  assert(yuree_add_parameters(runtime, "model", weights) == YUREE_OK);
  assert(yuree_load(runtime, module, module_size) == YUREE_OK);
  float eights[64];
  for (int at = 0; at < 64; at++) eights[at] = 8;
  const yuree_value input = VECTOR(YUREE_F32, eights);
  assert(yuree_call(runtime, NULL, &input, 1) == YUREE_OK);
  for (int at = 0; at < 64; at++) assert(((const float *)output(0).data)[at] == 2 * at + 1.5f);
}

static void a_program_takes_a_modules_place_and_gives_it_back(void) {
  static char program[64 * 1024], packing[2 << 20];
  read_module("examples/digits/digits.vmla");
  const size_t size = module_size;
  memcpy(program, module, size);
  read_module("examples/digits/digits.vmfb");
  assert(yuree_arena_bytes(module, module_size) == 0);
  assert(yuree_packing_bytes(program, size) <= sizeof packing);

  float pixels[64];
  for (int at = 0; at < 64; at++) pixels[at] = at % 8 == 3;
  yuree_value image = {.element = YUREE_F32, .rank = 2, .shape = {8, 8},
                       .data = pixels, .byte_length = sizeof pixels};
#define READS_A_ONE(name) \
  assert(yuree_call(runtime, name, &image, 1) == YUREE_OK && *(const int32_t *)output(0).data == 1)
  yuree_destroy(runtime);
  assert(yuree_create(arena, sizeof arena, &runtime) == YUREE_OK);
  assert(yuree_add_vmla_with_packing(runtime, packing, sizeof packing) == YUREE_OK);
  void *buffer;
  for (int round = 0; round < 2; round++) {
    assert(yuree_load(runtime, module, module_size) == YUREE_OK);
    FAILS(yuree_load(runtime, program, size - 1), YUREE_BAD_MODULE, "cut short");
    FAILS(yuree_input_buffer(runtime, 0, &buffer), YUREE_UNSUPPORTED, "your own");
    READS_A_ONE("predict");
    assert(yuree_load(runtime, program, size) == YUREE_OK);
    FAILS(yuree_load(runtime, module, 500), YUREE_BAD_MODULE, "truncated");
    READS_A_ONE("predict");
  }

  for (size_t spare = 0; spare < 2; spare++) {
    yuree_destroy(runtime);
    assert(yuree_create(arena + 1, yuree_arena_bytes(program, size) - 1 + spare, &runtime) == 0);
    assert(yuree_load(runtime, program, size) == (spare ? YUREE_OK : YUREE_OUT_OF_MEMORY));
  }
  FAILS(yuree_call(runtime, "other", &image, 1), YUREE_INVALID_ARGUMENT, "another name");
  FAILS(yuree_call(runtime, NULL, NULL, 0), YUREE_INVALID_ARGUMENT, "takes 1, and got 0");
  yuree_value flat = VECTOR(YUREE_F32, pixels);
  FAILS(yuree_call(runtime, NULL, &flat, 1), YUREE_INVALID_ARGUMENT, "must be 8x8xf32");
  assert(yuree_start(runtime, NULL, &image, 1) == YUREE_OK && yuree_run(runtime, 1) == YUREE_PAUSED);
  FAILS(yuree_input_buffer(runtime, 0, &buffer), YUREE_WRONG_STATE, "paused");
  FAILS(yuree_finish(runtime, 1), YUREE_OUT_OF_FUEL, "fuel");
  FAILS(yuree_output(runtime, 0, &flat), YUREE_WRONG_STATE, "no results");

  assert(yuree_input_buffer(runtime, 0, &buffer) == YUREE_OK);
  image.data = memcpy(buffer, pixels, sizeof pixels);
  READS_A_ONE(NULL);
  FAILS(yuree_call(runtime, NULL, &image, 1), YUREE_INVALID_ARGUMENT, "write every input");
}

static void calls_pause_and_stop(void) {
  load("tests/conformance/fixtures/control_flow.vmfb");
  int32_t addend[] = {1, 2, 3, 4};
  const int32_t total[] = {4, 8, 12, 16};
  yuree_value inputs[] = {VECTOR(YUREE_I32, addend), {.kind = YUREE_NUMBER, .element = YUREE_I32}};

  // A step of zero never ends.
  assert(yuree_start(runtime, "accumulate", inputs, 2) == YUREE_OK);
  assert(yuree_run(runtime, 1000) == YUREE_PAUSED);
  FAILS(yuree_call(runtime, "accumulate", inputs, 2), YUREE_WRONG_STATE, "paused");
  FAILS(yuree_finish(runtime, 1000), YUREE_OUT_OF_FUEL, "fuel");
  assert(yuree_start(runtime, "accumulate", inputs, 2) == YUREE_OK);
  yuree_cancel(runtime);

  inputs[1].integer = 1;
  for (uint64_t fuel = 1; fuel < 40; fuel++) {
    assert(yuree_start(runtime, "accumulate", inputs, 2) == YUREE_OK);
    int pauses = 0;
    while (yuree_run(runtime, fuel) == YUREE_PAUSED) pauses++;
    assert(pauses > 0 && memcmp(output(0).data, total, sizeof total) == 0);
  }
}

static yuree_status load_and_predict(void) {
  static const float pixels[64];
  yuree_value image = {.element = YUREE_F32, .rank = 2, .shape = {8, 8},
                       .data = pixels, .byte_length = sizeof pixels};
  yuree_status status = yuree_load(runtime, module, module_size);
  return status ? status : yuree_call(runtime, "predict", &image, 1);
}

static void the_peak_suffices_at_any_alignment(yuree_engine engine) {
  open_runtime(0, sizeof arena, engine);
  read_module("examples/digits/digits.vmfb");
  yuree_memory_use memory;
  assert(load_and_predict() == YUREE_OK && yuree_memory(runtime, &memory) == YUREE_OK);
  for (size_t offset = 0; offset < 64; offset++) {
    size_t size = YUREE_RUNTIME_BYTES + memory.peak;
    open_runtime(offset, size, engine);
    memset(arena + offset + size, 0x5a, 64);
    assert(load_and_predict() == YUREE_OK);
    for (size_t at = 0; at < 64; at++) assert(arena[offset + size + at] == 0x5a);
  }
  open_runtime(0, YUREE_RUNTIME_BYTES, engine);
  FAILS(load_and_predict(), YUREE_OUT_OF_MEMORY, "the arena is full");
  yuree_destroy(runtime);
  FAILS(yuree_create(arena, 100, &runtime), YUREE_OUT_OF_MEMORY, "YUREE_RUNTIME_BYTES");
}

static void packing_is_used_and_changes_no_result(void) {
  static char packing[512 * 1024];
  float pixels[64], scores[10];
  for (int at = 0; at < 64; at++) pixels[at] = at % 7 / 6.0f;
  const yuree_value image = {.element = YUREE_F32, .rank = 2, .shape = {8, 8},
                             .data = pixels, .byte_length = sizeof pixels};
  load("examples/digits/digits.vmfb");
  assert(yuree_call(runtime, "predict", &image, 1) == YUREE_OK);
  memcpy(scores, output(1).data, sizeof scores);

  yuree_destroy(runtime);
  assert(yuree_create(arena, sizeof arena, &runtime) == YUREE_OK);
  FAILS(yuree_add_vmla_with_packing(runtime, NULL, 64), YUREE_INVALID_ARGUMENT, "null");
  FAILS(yuree_add_vmla_with_packing(runtime, arena + 4096, 64), YUREE_INVALID_ARGUMENT, "arena");
  assert(yuree_add_vmla_with_packing(runtime, packing + 1, sizeof packing - 1) == YUREE_OK);
  assert(yuree_load(runtime, module, module_size) == YUREE_OK);
  for (int call = 0; call < 2; call++) {
    assert(yuree_call(runtime, "predict", &image, 1) == YUREE_OK);
    assert(memcmp(scores, output(1).data, sizeof scores) == 0);
    FAILS(yuree_add_vmla_with_packing(runtime, packing, sizeof packing), YUREE_WRONG_STATE,
          "already");
  }
  size_t written = 0;
  for (size_t at = 0; at < sizeof packing; at++) written += packing[at] != 0;
  assert(written > 100);
}

static void native_kernels_run(void) {
  yuree_destroy(runtime);
  assert(yuree_create(arena, sizeof arena, &runtime) == YUREE_OK);
  // No machine has so many, so this fails whether or not the drivers are built.
  assert(yuree_add_cuda(runtime, 999) == YUREE_UNSUPPORTED && *yuree_message(runtime));
  assert(yuree_add_vulkan(runtime, 999) == YUREE_UNSUPPORTED && *yuree_message(runtime));
#if !defined(HAS_CPU)
  FAILS(yuree_add_cpu(runtime), YUREE_UNSUPPORTED, "the cpu driver");
#elif defined(__x86_64__)
  assert(yuree_add_cpu(runtime) == YUREE_OK);
  read_module("drivers/cpu/tests/fixtures/square.vmfb");
  assert(yuree_load(runtime, module, module_size) == YUREE_OK);
  float values[] = {1, 2, 3};
  yuree_value input = VECTOR(YUREE_F32, values);
  assert(yuree_call(runtime, "square", &input, 1) == YUREE_OK);
  assert(((const float *)output(0).data)[2] == 9);
#endif
}

int main(void) {
  values_pass_both_ways();
  mistakes_are_named();
  signatures_are_read_and_results_stay();
  weights_and_threads_come_from_the_host();
  a_program_takes_a_modules_place_and_gives_it_back();
  calls_pause_and_stop();
  packing_is_used_and_changes_no_result();
  native_kernels_run();
  the_peak_suffices_at_any_alignment(YUREE_ENGINE_FASTEST);
  the_peak_suffices_at_any_alignment(YUREE_ENGINE_REFERENCE);
  puts("the C interface passed its tests");
}
