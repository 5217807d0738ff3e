#include "store/remote/witnesses.h"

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

struct pq_witnesses {
    pthread_mutex_t lock;
    kind kinds[MOST_EXTENSIONS];
    size_t count;
};

pq_witnesses *pq_witnesses_new(void)
{
    pq_witnesses *witnesses = pq_alloc(1, sizeof *witnesses);
    pthread_mutex_init(&witnesses->lock, NULL);
    return witnesses;
}

void pq_witnesses_free(pq_witnesses *witnesses)
{
    for (kind *each = witnesses->kinds; each < witnesses->kinds + witnesses->count; each++) {
        free(each->extension);
        free(each->readable);
        for (size_t i = 0; i < SAMPLE_FILES; i++)
            free(each->sample[i]);
    }
    free(witnesses);
}

/* Extensions past the limit share the last kind. */
static kind *kind_of(pq_witnesses *witnesses, const char *path)
{
    const char *extension = pq_path_extension(path);
    for (size_t i = 0; i < witnesses->count; i++)
        if (strcmp(witnesses->kinds[i].extension, extension) == 0)
            return &witnesses->kinds[i];
    if (witnesses->count < MOST_EXTENSIONS)
        witnesses->kinds[witnesses->count++].extension = pq_strdup(extension);
    return &witnesses->kinds[witnesses->count - 1];
}

static void replace(char **slot, const char *path)
{
    free(*slot);
    *slot = pq_strdup(path);
}

/* Reservoir sampling, since the first files of a listing often share a partition and its rights. */
void pq_witnesses_add_listed(pq_witnesses *witnesses, const char *path)
{
    PQ_LOCK(&witnesses->lock);
    kind *own = kind_of(witnesses, path);
    uint64_t before = own->listed++;
    uint64_t slot = before < SAMPLE_FILES ? before : XXH3_64bits(path, strlen(path)) % own->listed;
    if (slot < SAMPLE_FILES)
        replace(&own->sample[slot], path);
}

void pq_witnesses_add_readable(pq_witnesses *witnesses, const char *path)
{
    PQ_LOCK(&witnesses->lock);
    replace(&kind_of(witnesses, path)->readable, path);
}

static void call(pq_buffer *paths, const char *witness, const char *denied)
{
    if (witness && strcmp(witness, denied) != 0)
        pq_buffer_add(paths, witness, strlen(witness) + 1);
}

void pq_witnesses_call(pq_witnesses *witnesses, const char *denied, pq_buffer *paths)
{
    PQ_LOCK(&witnesses->lock);
    const kind *own = kind_of(witnesses, denied);
    call(paths, own->readable, denied);
    for (size_t i = 0; i < SAMPLE_FILES; i++)
        call(paths, own->sample[i], denied);
    if (pq_filename_means_data(basename(denied)))
        return;
    for (const kind *each = witnesses->kinds; each < witnesses->kinds + witnesses->count; each++)
        if (each != own && each->listed && pq_filename_means_data(basename(each->sample[0])))
            call(paths, each->sample[0], denied);
}
