// Given a module and its .npy inputs, prints the median nanoseconds of a call from C.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "yuree.h"

enum { MEMORY_BYTES = 1 << 30, MOST_CALLS = 1 << 20, MOST_INPUTS = 16 };
static const double NANOSECONDS = 3e8;

static yuree_runtime *runtime;
static double times[MOST_CALLS];

static void check(yuree_status status) {
  if (status != YUREE_OK) fprintf(stderr, "%s\n", yuree_message(runtime)), exit(1);
}

static unsigned char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END)) perror(path), exit(1);
  *size = ftell(file);
  rewind(file);
  unsigned char *bytes = aligned_alloc(4096, (*size | 4095) + 1);
  if (fread(bytes, 1, *size, file) != *size) perror(path), exit(1);
  fclose(file);
  return bytes;
}

// At most one size may be dynamic, and it follows from the file's length.
static yuree_value read_input(size_t index, const char *path) {
  yuree_spec spec;
  check(yuree_input_spec(runtime, NULL, index, &spec));
  yuree_value value = spec.value;
  size_t size;
  unsigned char *file = read_file(path, &size);
  size_t header = 10 + file[8] + 256 * file[9];
  value.data = file + header, value.byte_length = size - header;
  size_t left = value.byte_length * 8 / (value.element & 0xFF), *dynamic = NULL;
  for (size_t *dim = value.shape; dim < value.shape + value.rank; dim++) {
    if (*dim == YUREE_DYNAMIC) dynamic = dim;
    else left /= *dim;
  }
  if (dynamic) *dynamic = left;
  return value;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 2 + MOST_INPUTS) return 2;
  size_t size, count = argc - 2, calls = 0;
  const unsigned char *module = read_file(argv[1], &size);
  check(yuree_create(malloc(MEMORY_BYTES), MEMORY_BYTES, &runtime));
  check(yuree_add_vmla_with_packing(runtime, malloc(MEMORY_BYTES), MEMORY_BYTES));
  check(yuree_load(runtime, module, size));
  yuree_value inputs[MOST_INPUTS], result;
  for (size_t index = 0; index < count; index++) inputs[index] = read_input(index, argv[2 + index]);

  check(yuree_call(runtime, NULL, inputs, count));
  for (double end = now() + NANOSECONDS; calls < MOST_CALLS && now() < end;) {
    double started = now();
    check(yuree_call(runtime, NULL, inputs, count));
    check(yuree_output(runtime, 0, &result));
    times[calls++] = now() - started;
  }
  qsort(times, calls, sizeof *times, compare);
  printf("%f\n", times[calls / 2]);
}
