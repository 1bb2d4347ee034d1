// Assembles a kernel, and checks its instructions and their encodings.
//
// REQUIRES: amdgpu
// RUN: %clang -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nostdlib \
// RUN:   -c %s -o %t.o
// RUN: env X=1 %llvm-objdump -d %t.o 2>&1 \
// RUN:   | %FileCheck --check-prefix=DISASM %s

// DISASM-LABEL: <set_flags>:
// DISASM-NOT:     scratch_
// DISASM:         s_mov_b32 s4, 0 // {{[0-9A-F]+}}: BE840080
// DISASM-NEXT:    s_or_b32 s4, s4, s5 // {{[0-9A-F]+}}: 8C040504
// DISASM-NEXT:    s_endpgm

	.text
	.globl	set_flags
	.p2align	8
	.type	set_flags,@function
set_flags:
	s_mov_b32 s4, 0
	s_or_b32 s4, s4, s5
	s_endpgm
