/* Reads lines such as `a = 2 + 3`, and prints them with sums and products of two numbers worked out. */
#include <stdio.h>

int main(void) {
  char line[256], name[64], op, rest;
  long left, right;
  int folded = 0;
  while (fgets(line, sizeof line, stdin)) {
    if (line[0] == '#')
      continue;
    if (sscanf(line, "%63s = %ld %c %ld %c", name, &left, &op, &right, &rest) == 4 && (op == '+' || op == '*')) {
      printf("%s = %ld\n", name, op == '+' ? left + right : left * right);
      folded++;
    } else {
      fputs(line, stdout);
    }
  }
  printf("folded: %d\n", folded);
  return 0;
}
