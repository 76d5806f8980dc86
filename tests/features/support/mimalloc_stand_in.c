// What tracejit uses of mimalloc, as another version would export it. Its heaps mean nothing to the real library.
#include <stdio.h>
#include <stdlib.h>

static char heap;

void* mi_heap_new(void) {
  fputs("[heap]", stderr);
  return &heap;
}

void* mi_heap_malloc(void* owner, size_t bytes) { return owner == &heap ? malloc(bytes) : NULL; }
void mi_free(void* memory) { free(memory); }
void mi_heap_destroy(void* owner) {}
void mi_collect(int force) {}
