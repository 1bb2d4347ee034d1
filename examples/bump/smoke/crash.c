// RUN: %clang -fno-crash-diagnostics -S -o - %s | FileCheck %s
// CHECK: main:
#pragma clang __debug crash
int main(void) { return 0; }
