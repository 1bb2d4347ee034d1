// Every tile compiles with no scratch memory, but for three that may use up to 512 bytes. Each of those must exist.
//
// REQUIRES: amdgpu
// RUN: %clang -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -S %s -o %t.s
// RUN: sed -n 's/^.*[.]set \([a-z].*\)[.]private_seg_size, /\1 scratch=/p' %t.s | FileCheck %s

// CHECK: [[@EACH]]   {{[a-z0-9_]+}} scratch=[[#<=0]]
// CHECK: [[@EXCEPT]] nw1_wtk1_bpv1 scratch=[[#<=512]]
// CHECK: [[@EXCEPT]] nw1_wtk1_bpv2 scratch=[[#<=512]]
// CHECK: [[@EXCEPT]] nw1_wtk1_bpv4 scratch=[[#<=512]]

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
