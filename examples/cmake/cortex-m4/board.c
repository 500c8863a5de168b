// Starts a Cortex-M4 under QEMU, prints through semihosting, and measures the stack.

#include "../board.h"

#include <stdint.h>

enum { WRITE_STRING = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };
#define PAINT 0xC5ACCE55
#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];
int main(void);

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void print_text(const char *text) { semihost(WRITE_STRING, (uintptr_t)text); }

static void print_digits(uint32_t number, int least) {
  if (number >= 10 || least > 1) print_digits(number / 10, least - 1);
  print_text((char[]){'0' + number % 10, 0});
}

void print_number(float number) {
  uint32_t hundredths = (number < 0 ? -number : number) * 100 + 0.5f;
  print_text(number < 0 ? " -" : " ");
  print_digits(hundredths / 100, 1);
  print_text(".");
  print_digits(hundredths % 100, 2);
}

// The one function that the library needs.
void abort(void) {
  for (;;) semihost(EXIT, FAILURE);
}

void reset(void) {
  COPROCESSOR_ACCESS |= 0xF << 20;
  __asm__ volatile("dsb; isb");
  volatile uint32_t *word = data_start;
  for (const uint32_t *from = data_image; word < data_end;) *word++ = *from++;
  while (word < bss_end) *word++ = 0;
  // The margin spares this function's own frame.
  while ((uintptr_t)word < (uintptr_t)stack_top - 128) *word++ = PAINT;

  if (main() != 0) abort();

  for (word = bss_end; *word == PAINT;) word++;
  print_text("stack: ");
  print_digits((uintptr_t)stack_top - (uintptr_t)word, 1);
  print_text("\n");
  semihost(EXIT, SUCCESS);
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*handlers[6])(void);
} VECTORS = {stack_top, {reset, abort, abort, abort, abort, abort}};
