/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/huge_pages.h"

#include "common/base/error.h"
#include "cuda/runtime/stream.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The driver pins less than this within about a frame's period. */
#define LEAST_SIZE ((size_t)32 << 20)

struct huge_pages {
    void *start;
    size_t size;
    struct huge_pages *next;
};

/* Kernels must be able to use the host's address. A GPU that shares the host's page tables pins
 * nothing that is registered. */
static bool can_register(const struct gpu *gpu) {
    int same_address = 0, shared_tables = 0;
    return CU(&gpu->cu, NULL, cuDeviceGetAttribute, &same_address,
              CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, gpu->device) &&
           CU(&gpu->cu, NULL, cuDeviceGetAttribute, &shared_tables,
              CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, gpu->device) &&
           same_address && !shared_tables;
}

static bool pin(const struct gpu *gpu, void *start, size_t size) {
    /* If a child shared the pages, a write after fork() could move them from under the GPU. */
    if (madvise(start, size, MADV_DONTFORK) != 0)
        return false;
    madvise(start, size, MADV_HUGEPAGE);
    /* This thread takes the page faults, so that the driver does not take them under its lock. */
    memset(start, 0, size);
    return CU(&gpu->cu, NULL, cuMemHostRegister, start, size,
              CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
}

static void *map_and_pin(const struct gpu *gpu, size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (pin(gpu, start, size))
        return start;
    munmap(start, size);
    return NULL;
}

void *huge_pages_alloc(struct gpu *gpu, size_t size) {
    if (size < LEAST_SIZE || !can_register(gpu))
        return NULL;
    struct huge_pages *pages = allocate(sizeof *pages, NULL);
    void *start = pages ? map_and_pin(gpu, size) : NULL;
    if (!start) {
        free(pages);
        return NULL;
    }
    pthread_mutex_lock(&gpu->lock);
    *pages = (struct huge_pages){start, size, gpu->huge_pages};
    gpu->huge_pages = pages;
    pthread_mutex_unlock(&gpu->lock);
    return start;
}

static struct huge_pages *take_from_list(struct gpu *gpu, const void *start) {
    pthread_mutex_lock(&gpu->lock);
    struct huge_pages **link = &gpu->huge_pages;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    struct huge_pages *pages = *link;
    if (pages)
        *link = pages->next;
    pthread_mutex_unlock(&gpu->lock);
    return pages;
}

bool huge_pages_free(struct gpu *gpu, void *memory) {
    struct huge_pages *pages = take_from_list(gpu, memory);
    if (!pages)
        return false;
    /* While a failed GPU's driver knows the address, no other memory may get it. The pages then
     * return to the system once the driver lets go of them. */
    if (streams_drain(gpu, NULL) && CU(&gpu->cu, NULL, cuMemHostUnregister, memory))
        munmap(memory, pages->size);
    else
        madvise(memory, pages->size, MADV_DONTNEED);
    free(pages);
    return true;
}
