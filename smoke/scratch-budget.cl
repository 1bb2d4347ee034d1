// Every tile compiles with no scratch memory, but for three that may use up to 512 bytes. Each of those must exist.
//
// The sizes come from each kernel's metadata, which counts the functions that it calls too. The symbol
// `NAME.private_seg_size` may be only a formula. A kernel's own `.name` comes after those of its arguments.
//
// REQUIRES: amdgpu
// RUN: %clang -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -S %s -o %t.s
// RUN: awk '$1 == ".name:" { name = $2 } \
// RUN:      $1 == ".private_segment_fixed_size:" { print "kernel", name, "scratch=" $2 }' %t.s | FileCheck %s

// CHECK: [[@EACH]]   kernel {{.+}} scratch=[[#<=0]]
// CHECK: [[@EXCEPT]] kernel nw1_wtk1_bpv1 scratch=[[#<=512]]
// CHECK: [[@EXCEPT]] kernel nw1_wtk1_bpv2 scratch=[[#<=512]]
// CHECK: [[@EXCEPT]] kernel nw1_wtk1_bpv4 scratch=[[#<=512]]

// A kernel that calls a function which the compiler cannot see may need more than its fixed size.
// RUN: FileCheck --check-prefix=STACK %s < %t.s
// STACK-NOT: .uses_dynamic_stack: true

// A short table fits in registers. A long one that is indexed at run time goes to scratch.
#define TILE(name, depth)                                \
  kernel void name(global float *data, int pick) {       \
    float table[depth];                                  \
    for (int i = 0; i < depth; i++)                      \
      table[i] = data[i] * i;                            \
    table[pick % depth] += 1;                            \
    data[0] = table[(pick + 1) % depth];                 \
  }

TILE(nw1_wtk1_bpv1, 93)
TILE(nw1_wtk1_bpv2, 97)
TILE(nw1_wtk1_bpv4, 100)
TILE(nw2_wtk1_bpv1, 4)
TILE(nw2_wtk2_bpv2, 8)
TILE(nw4_wtk2_bpv4, 16)
