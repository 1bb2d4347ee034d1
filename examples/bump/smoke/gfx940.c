// RUN: %clang --target=amdgcn-amd-amdhsa -mcpu=gfx940 -nogpulib -S -o - %s | FileCheck %s
// CHECK: empty:
void empty(void) {}
