// RUN: %clang -S -emit-llvm -o - %s | FileCheck %s
// CHECK: getelementptr inbounds %struct.span
struct span { int first, length; };
int get(struct span *p) { return p->length; }
