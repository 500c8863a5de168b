#include <stdio.h>

#include "board.h"

void print_text(const char *text) { fputs(text, stdout); }

void print_number(float number) { printf(" %.2f", number); }
