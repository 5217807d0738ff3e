#include "store/remote/canaries.h"

#include <xxhash.h>

#include "base/cancel.h"
#include "store/filename.h"
#include "store/path.h"

enum { MOST_EXTENSIONS = 64, SAMPLE_FILES = 16 };

typedef struct {
    char *extension;
    char *readable;
    char *sample[SAMPLE_FILES];
    uint64_t listed;
} kind;

struct pq_canaries {
    pthread_mutex_t lock;
    kind kinds[MOST_EXTENSIONS];
    size_t count;
};

pq_canaries *pq_canaries_new(void)
{
    pq_canaries *canaries = pq_alloc(1, sizeof *canaries);
    pthread_mutex_init(&canaries->lock, NULL);
    return canaries;
}

void pq_canaries_free(pq_canaries *canaries)
{
    for (kind *each = canaries->kinds; each < canaries->kinds + canaries->count; each++) {
        free(each->extension);
        free(each->readable);
        for (size_t i = 0; i < SAMPLE_FILES; i++)
            free(each->sample[i]);
    }
    free(canaries);
}

/* Extensions past the limit share the last kind. */
static kind *kind_of(pq_canaries *canaries, const char *path)
{
    const char *extension = pq_path_extension(path);
    for (size_t i = 0; i < canaries->count; i++)
        if (strcmp(canaries->kinds[i].extension, extension) == 0)
            return &canaries->kinds[i];
    if (canaries->count < MOST_EXTENSIONS)
        canaries->kinds[canaries->count++].extension = pq_strdup(extension);
    return &canaries->kinds[canaries->count - 1];
}

static void replace(char **slot, const char *path)
{
    free(*slot);
    *slot = pq_strdup(path);
}

/* Reservoir sampling, since the first files of a listing often share a partition and its rights. */
void pq_canaries_add_listed(pq_canaries *canaries, const char *path)
{
    PQ_LOCK(&canaries->lock);
    kind *own = kind_of(canaries, path);
    uint64_t before = own->listed++;
    uint64_t slot = before < SAMPLE_FILES ? before : XXH3_64bits(path, strlen(path)) % own->listed;
    if (slot < SAMPLE_FILES)
        replace(&own->sample[slot], path);
}

void pq_canaries_add_readable(pq_canaries *canaries, const char *path)
{
    PQ_LOCK(&canaries->lock);
    replace(&kind_of(canaries, path)->readable, path);
}

static void add_unless_denied(pq_buffer *paths, const char *canary, const char *denied)
{
    if (canary && strcmp(canary, denied) != 0)
        pq_buffer_add(paths, canary, strlen(canary) + 1);
}

void pq_canaries_choose(pq_canaries *canaries, const char *denied, pq_buffer *paths)
{
    PQ_LOCK(&canaries->lock);
    const kind *own = kind_of(canaries, denied);
    add_unless_denied(paths, own->readable, denied);
    for (size_t i = 0; i < SAMPLE_FILES; i++)
        add_unless_denied(paths, own->sample[i], denied);
    if (pq_filename_means_data(basename(denied)))
        return;
    for (const kind *each = canaries->kinds; each < canaries->kinds + canaries->count; each++)
        if (each != own && each->listed && pq_filename_means_data(basename(each->sample[0])))
            add_unless_denied(paths, each->sample[0], denied);
}
