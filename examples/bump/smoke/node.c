// RUN: %clang -S -emit-llvm -o - %s | FileCheck %s
// CHECK: getelementptr inbounds %struct.node
struct node { int first, next; };
int get(struct node *p) { return p->next; }
