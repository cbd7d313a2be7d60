// Counts the allocations of every thread, by standing in front of glibc's allocator. Include it in one file.

#include <errno.h>
#include <stddef.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static unsigned long allocation_count;

static void *counted(void *block) {
    __atomic_add_fetch(&allocation_count, 1, __ATOMIC_RELAXED);
    return block;
}

static unsigned long allocations(void) { return __atomic_load_n(&allocation_count, __ATOMIC_RELAXED); }

void *malloc(size_t size) { return counted(__libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }
void *realloc(void *block, size_t size) { return counted(__libc_realloc(block, size)); }

int posix_memalign(void **block, size_t alignment, size_t size) {
    return (*block = counted(__libc_memalign(alignment, size))) ? 0 : ENOMEM;
}
