// A program that links libyuree.a before -lm still gets the C library's functions.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "yuree.h"

static int is_from_libm(const char *name, double (*function)(double)) {
  void *address;
  Dl_info info;
  memcpy(&address, &function, sizeof address);
  if (dladdr(address, &info) && strstr(info.dli_fname, "libm")) return 1;
  fprintf(stderr, "%s does not come from libm\n", name);
  return 0;
}

int main(void) {
  puts(yuree_status_text(YUREE_OK));
  return !(is_from_libm("cbrt", cbrt) & is_from_libm("floor", floor) & is_from_libm("sqrt", sqrt));
}
