#include "base/memory.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

/* Stands just before each shared object. */
typedef struct {
    _Alignas(16) atomic_size_t references;
    void (*destroy)(void *object);
} header;

static void *must(void *allocation)
{
    if (!allocation) {
        fputs("parquetfs: out of memory\n", stderr);
        abort();
    }
    return allocation;
}

void *pq_alloc(size_t count, size_t size)
{
    return must(calloc(PQ_MAX(count, 1), PQ_MAX(size, 1)));
}

void *pq_realloc(void *old, size_t count, size_t size)
{
    return must(reallocarray(old, PQ_MAX(count, 1), PQ_MAX(size, 1)));
}

void pq_prefer_huge_pages(void *start, size_t size)
{
    const size_t huge = 2 * PQ_MIB, skipped = 2 * huge - (uintptr_t)start % huge;
    if (size > skipped + huge)
        (void)madvise((char *)start + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
}

char *pq_strdup(const char *text)
{
    return must(strdup(text));
}

char *pq_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return must(length < 0 ? NULL : text);
}

static header *header_of(const void *object)
{
    return (header *)object - 1;
}

static void *share(header *head, void (*destroy)(void *))
{
    atomic_init(&head->references, 1);
    head->destroy = destroy;
    return head + 1;
}

void *pq_shared_new(size_t size, void (*destroy)(void *))
{
    /* Not calloc, which in glibc passes over the thread's own cache of small blocks. */
    return memset(share(must(malloc(sizeof(header) + size)), destroy), 0, size);
}

void *pq_retain(const void *object)
{
    if (object)
        atomic_fetch_add_explicit(&header_of(object)->references, 1, memory_order_relaxed);
    return (void *)object;
}

bool pq_try_retain(const void *object)
{
    atomic_size_t *references = &header_of(object)->references;
    size_t seen = atomic_load(references);
    while (seen && !atomic_compare_exchange_weak(references, &seen, seen + 1))
        continue;
    return seen != 0;
}

bool pq_has_other_references(const void *object)
{
    return atomic_load(&header_of(object)->references) > 1;
}

void pq_release(const void *object)
{
    if (!object)
        return;
    header *head = header_of(object);
    if (atomic_fetch_sub_explicit(&head->references, 1, memory_order_acq_rel) != 1)
        return;
    if (head->destroy)
        head->destroy(head + 1);
    free(head);
}

void pq_release_variable(const void *variable)
{
    pq_release(*(void *const *)variable);
}

void pq_free_variable(const void *variable)
{
    free(*(void *const *)variable);
}

void *pq_steal_variable(void *variable)
{
    void *value = *(void **)variable;
    *(void **)variable = NULL;
    return value;
}

static pq_blob *try_blob(size_t size)
{
    const size_t overhead = sizeof(header) + sizeof(pq_blob) + PQ_SLACK;
    header *head = size <= PTRDIFF_MAX - overhead ? malloc(overhead + size) : NULL;
    if (!head)
        return NULL;
    pq_blob *blob = share(head, NULL);
    blob->size = size;
    memset(blob->data + size, 0, PQ_SLACK);
    return blob;
}

pq_status pq_blob_new(size_t size, pq_blob **out, pq_error *err)
{
    *out = try_blob(size);
    return *out ? PQ_OK : pq_fail(err, PQ_LIMIT, "out of memory for %zu bytes", size);
}

pq_blob *pq_blob_copy(pq_bytes bytes)
{
    pq_blob *blob = must(try_blob(bytes.size));
    if (bytes.size)
        memcpy(blob->data, bytes.data, bytes.size);
    return blob;
}
