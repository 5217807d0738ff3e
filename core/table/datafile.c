#include "table/datafile.h"

#include <ctype.h>

#define DIGITS "0123456789"

enum { MAGIC_BYTES = 4, SMALLEST_FILE_BYTES = 12 };

typedef struct {
    pq_store *store;
    const char *path;
    const pq_stat *stat;
    const pq_cancel *cancel;
} probe;

static bool is_magic(const uint8_t *bytes)
{
    return memcmp(bytes, "PAR1", MAGIC_BYTES) == 0 || memcmp(bytes, "PARE", MAGIC_BYTES) == 0;
}

static pq_status load_verdict(void *context, void **object, size_t *bytes, pq_error *err)
{
    const probe *asked = context;
    PQ_AUTO pq_object *file = NULL;
    PQ_TRY(pq_object_open(asked->store, asked->path, asked->stat, &file, err));
    pq_contents found = {0};
    pq_range tail = {asked->stat->size - MAGIC_BYTES, MAGIC_BYTES, found.tail};
    PQ_TRY(pq_object_read(file, &tail, 1, asked->cancel, err));
    if (!is_magic(found.tail))
        PQ_TRY(
            pq_object_read(file, &(pq_range){0, MAGIC_BYTES, found.head}, 1, asked->cancel, err));
    found.is_parquet = is_magic(found.tail) || memcmp(found.head, "PAR1", MAGIC_BYTES) == 0;
    pq_contents *verdict = pq_shared_new(sizeof *verdict, NULL);
    *verdict = found;
    *object = verdict;
    *bytes = 64;
    return PQ_OK;
}

pq_status pq_datafile_probe(pq_runtime *runtime, pq_store *store, const char *path,
                            const pq_stat *stat, const pq_cancel *cancel, pq_contents *out,
                            pq_error *err)
{
    *out = (pq_contents){0};
    if (stat->size < SMALLEST_FILE_BYTES)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer key = {0};
    pq_buffer_add_text(&key, "magic:");
    pq_buffer_add(&key, &stat->version, sizeof stat->version);
    probe asked = {store, path, stat, cancel};
    PQ_AUTO void *verdict = NULL;
    PQ_TRY(pq_cache_get(runtime->cache, pq_buffer_bytes(&key), load_verdict, &asked, cancel,
                        &verdict, err));
    *out = *(const pq_contents *)verdict;
    return PQ_OK;
}

bool pq_datafile_is_bad(pq_status status)
{
    return status == PQ_CORRUPT || status == PQ_SHORT || status == PQ_UNSUPPORTED ||
           status == PQ_LIMIT || status == PQ_DENIED;
}

/* Compares the runs of digits at the front of both, and moves past them. */
static int compare_numbers(const char **a, const char **b)
{
    const char *left = *a + strspn(*a, "0"), *right = *b + strspn(*b, "0");
    size_t left_digits = strspn(left, DIGITS), right_digits = strspn(right, DIGITS);
    *a = left + left_digits;
    *b = right + right_digits;
    if (left_digits != right_digits)
        return left_digits < right_digits ? -1 : 1;
    return memcmp(left, right, left_digits);
}

static bool ends_component(char letter)
{
    return letter == '/' || letter == '\0';
}

static int compare_components(const char *a, const char *b)
{
    while (!ends_component(*a) && !ends_component(*b)) {
        int order = isdigit((uint8_t)*a) && isdigit((uint8_t)*b) ? compare_numbers(&a, &b)
                                                                 : (uint8_t)*a++ - (uint8_t)*b++;
        if (order)
            return order;
    }
    return ends_component(*b) - ends_component(*a);
}

/* The length of what two paths start with alike, short of any number that it ends in. */
static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    while (length && isdigit((uint8_t)a[length - 1]))
        length--;
    return length;
}

int pq_path_compare(const char *a, const char *b)
{
    size_t common = common_length(a, b);
    a += common;
    b += common;
    for (;;) {
        pq_bytes left = {(const uint8_t *)a, strcspn(a, "/")};
        pq_bytes right = {(const uint8_t *)b, strcspn(b, "/")};
        int spelling = pq_bytes_compare(left, right); /* settles 01 against 1 */
        if (spelling) {
            int order = compare_components(a, b);
            return order ? order : spelling;
        }
        a += left.size;
        b += right.size;
        if (!*a || !*b)
            return *a - *b;
        a++;
        b++;
    }
}
