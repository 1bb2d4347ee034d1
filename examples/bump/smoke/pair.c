// RUN: %clang -S -emit-llvm -o - %s | FileCheck %s
// CHECK: getelementptr inbounds %struct.pair
struct pair { int first, second; };
int get(struct pair *p) { return p->second; }
