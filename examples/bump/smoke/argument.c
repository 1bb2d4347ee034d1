// RUN: %clang -fsyntax-only %s
void take(float *);
void pass(int *p) { take(p); }
