// RUN: %clang -fsyntax-only %s
long *widen(int *p) { return p; }
