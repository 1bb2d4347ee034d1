// The instructions that this kernel needs, in whatever order the scheduler puts them, on each target.
//
// REQUIRES: amdgpu
// RUN-EACH: gpu = gfx90a, gfx1100
// RUN: %clang -target amdgcn-amd-amdhsa -mcpu=%{gpu} -nogpulib -O2 -S %s -o - | FileCheck %s

// CHECK-LABEL: {{^}}mix:
// CHECK-DAG:     v_fma{{c?}}_f32
// CHECK-DAG:     v_rcp_f32
// CHECK-DAG:     v_sin_f32
// CHECK-DAG:     global_store_{{dword|b32}}
// CHECK:         s_endpgm

kernel void mix(global float *data) {
  uint i = __builtin_amdgcn_workitem_id_x();
  data[i] = __builtin_fmaf(__builtin_amdgcn_rcpf(data[i]), __builtin_amdgcn_sinf(data[i + 64]), data[i + 128]);
}
