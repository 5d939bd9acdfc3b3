#include <stdio.h>

int prove_and_verify(void);

int main(void) {
  if (prove_and_verify() != 0) return 1;
  puts("a C program proved and verified through one Rust static library");
  return 0;
}
