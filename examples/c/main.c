// Reads a digit from C, in slices of fuel and with no heap.
//
//   cargo xtask build
//   cc examples/c/main.c -I target/dist/TRIPLE target/dist/TRIPLE/libyuree.a -lm -o target/digits
//   target/digits examples/digits/digits.vmfb

#include <stdio.h>
#include <stdlib.h>

#include "yuree.h"

static const char DRAWING[8][9] = {
    "..###...",
    ".....#..",
    ".....#..",
    "...##...",
    ".....#..",
    ".....#..",
    ".#...#..",
    "..###...",
};

static char arena[YUREE_RUNTIME_BYTES + 32 * 1024];
static char module[64 * 1024];  // In firmware, this is a constant array in flash.
static yuree_runtime *runtime;

static void check(yuree_status status) {
  if (status != YUREE_OK) {
    fprintf(stderr, "%s: %s\n", yuree_status_text(status), yuree_message(runtime));
    exit(1);
  }
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) {
    fprintf(stderr, "give the path of digits.vmfb\n");
    return 2;
  }
  size_t size = fread(module, 1, sizeof module, file);
  fclose(file);

  check(yuree_create(arena, sizeof arena, &runtime));
  check(yuree_add_vmla(runtime, YUREE_ENGINE_FASTEST));
  check(yuree_load(runtime, module, size));

  float pixels[64];
  for (int at = 0; at < 64; at++) pixels[at] = DRAWING[at / 8][at % 8] == '#';
  yuree_value image = {.element = YUREE_F32, .rank = 2, .shape = {8, 8},
                       .data = pixels, .byte_length = sizeof pixels};

  check(yuree_start(runtime, "predict", &image, 1));
  yuree_status status;
  while ((status = yuree_run(runtime, 100)) == YUREE_PAUSED) {
    // Feed the watchdog here.
  }
  check(status);

  yuree_value digit, probabilities;
  check(yuree_output(runtime, 0, &digit));
  check(yuree_output(runtime, 1, &probabilities));
  int32_t best = *(const int32_t *)digit.data;
  printf("digit %d, with probability %.2f\n", (int)best, ((const float *)probabilities.data)[best]);

  yuree_destroy(runtime);
}
