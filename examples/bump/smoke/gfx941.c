// RUN: %clang --target=amdgcn-amd-amdhsa -mcpu=gfx941 -nogpulib -S -o - %s | FileCheck %s
// CHECK: empty:
void empty(void) {}
