// `cargo xtask c` links this with the native kernels of the digits model, and names their module.

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

#include "yuree.h"

const void *_stdin__linked_library_query(uint32_t version, const void *environment);

static char arena[256 * 1024];
static char module[256 * 1024];

int main(int count, char **arguments) {
  assert(count == 2);
  FILE *file = fopen(arguments[1], "rb");
  assert(file);
  size_t module_size = fread(module, 1, sizeof module, file);
  fclose(file);

  static const yuree_library_query libraries[] = {_stdin__linked_library_query};
  yuree_runtime *runtime;
  assert(yuree_create(arena, sizeof arena, &runtime) == YUREE_OK);
  assert(yuree_add_linked_kernels(runtime, libraries, 1) == YUREE_OK);
  assert(yuree_load(runtime, module, module_size) == YUREE_OK);

  float stroke[8][8] = {{0}};
  for (int row = 0; row < 8; row++) stroke[row][3] = 1;
  yuree_value image = {.element = YUREE_F32, .rank = 2, .shape = {8, 8},
                       .data = stroke, .byte_length = sizeof stroke};
  yuree_value digit;
  assert(yuree_call(runtime, "predict", &image, 1) == YUREE_OK);
  assert(yuree_output(runtime, 0, &digit) == YUREE_OK);
  assert(*(const int32_t *)digit.data == 1);
  yuree_destroy(runtime);
}
