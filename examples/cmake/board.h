// All that scores.c needs of the machine that it runs on.

void print_text(const char *text);
void print_number(float number);
