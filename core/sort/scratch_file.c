#include "sort/scratch_file.h"

#include <lz4.h>

#include "store/scratch.h"
#include "writer/choose.h"
#include "writer/describe.h"
#include "writer/encode.h"

#define LEAST_GROUP_BYTES (64 * PQ_KIB)
#define USUAL_GROUP_BYTES (2 * PQ_MIB)
#define USUAL_CHUNK_BYTES (16 * PQ_KIB)

/* The row groups of one range of keys, as the footer will list them. */
typedef struct {
    size_t count;
    uint64_t rows;
    pq_buffer encoded;
} group_list;

typedef struct {
    const pq_schema *schema;
    pq_record_unpack *unpack;
    const void *context;
    pq_scratch *scratch;
    uint64_t group_bytes;
    pq_page_builder **builders; /* for each worker, an array with one for each leaf */
    group_list ranges[PQ_MOST_RANGES];
} writer;

/* Text is most of what a sort writes, and is worth compressing unless it proves to be noise. */
static bool compress(const pq_field *leaf, const pq_buffer *body, pq_buffer *out)
{
    int size = (int)body->size, most = size - size / 4;
    if (leaf->type.physical != PQ_BYTE_ARRAY || body->size > LZ4_MAX_INPUT_SIZE)
        return false;
    char *at = (char *)pq_buffer_room(out, (size_t)most);
    out->size = (size_t)LZ4_compress_default((const char *)body->data, at, size, most);
    return out->size > 0;
}

static pq_plain_chunk add_page(const pq_field *leaf, const pq_page_builder *builder, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer body = {0};
    PQ_AUTO_BUFFER pq_buffer compressed = {0};
    if (leaf->rep)
        pq_encode_levels(pq_buffer_bytes(&builder->rep), leaf->rep, &body);
    if (leaf->def)
        pq_encode_levels(pq_buffer_bytes(&builder->def), leaf->def, &body);
    pq_encode_direct(PQ_PLAIN, &leaf->type, pq_buffer_bytes(&builder->values), &body);
    const pq_buffer *stored = compress(leaf, &body, &compressed) ? &compressed : &body;

    size_t start = out->size;
    pq_put_page_header(&(pq_page_header){.type = PQ_DATA_PAGE,
                                         .encoding = PQ_PLAIN,
                                         .values = (uint32_t)builder->entries,
                                         .compressed_bytes = (uint32_t)stored->size,
                                         .uncompressed_bytes = (uint32_t)body.size},
                       out);
    uint64_t uncompressed_bytes = out->size - start + body.size;
    pq_buffer_add(out, stored->data, stored->size);
    return (pq_plain_chunk){stored == &body ? PQ_UNCOMPRESSED : PQ_LZ4_RAW,
                            builder->entries,
                            uncompressed_bytes,
                            {(int64_t)start, (int64_t)(out->size - start)}};
}

static pq_status write_group(const writer *w, pq_page_builder *builders, uint64_t rows,
                             pq_buffer *pages, group_list *list, pq_error *err)
{
    size_t leaves = w->schema->root.leaf_count;
    PQ_AUTO_FREE pq_plain_chunk *chunks = pq_alloc(leaves, sizeof *chunks);
    pages->size = 0;
    for (size_t i = 0; i < leaves; i++)
        chunks[i] = add_page(w->schema->leaves[i], &builders[i], pages);
    uint64_t offset;
    PQ_TRY(pq_scratch_put(w->scratch, pq_buffer_bytes(pages), &offset, err));

    pq_thrift_writer t = {.out = &list->encoded};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_list(&t, 1, PQ_PUT_STRUCT, leaves);
    for (size_t i = 0; i < leaves; i++) {
        chunks[i].page.offset += (int64_t)offset;
        pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
        pq_put_plain_chunk(&t, 3, w->schema->leaves[i], &chunks[i]);
        pq_thrift_put_end(&t);

        /* The bytes may lie in another leaf in the next row group. */
        if (builders[i].values.capacity > 4 * builders[i].values.size + USUAL_CHUNK_BYTES)
            pq_page_builder_free(&builders[i]);
        pq_page_builder_clear(&builders[i]);
    }
    pq_thrift_put_i64(&t, 3, (int64_t)rows);
    pq_thrift_put_end(&t);
    list->count++;
    list->rows += rows;
    return PQ_OK;
}

static pq_status write_range(void *context, pq_merge *merge, size_t range, unsigned worker,
                             pq_error *err)
{
    writer *w = context;
    pq_page_builder *builders = w->builders[worker];
    PQ_AUTO_BUFFER pq_buffer pages = {0};
    for (uint64_t rows = 0, bytes = 0;;) {
        const pq_record *record;
        PQ_TRY(pq_merge_next(merge, &record, err));
        if (record) {
            w->unpack(w->context, record, builders);
            bytes += record->key.size + record->value.size;
            rows++;
        }
        if (rows && (!record || bytes >= w->group_bytes)) {
            PQ_TRY(write_group(w, builders, rows, &pages, &w->ranges[range], err));
            rows = bytes = 0;
        }
        if (!record)
            return PQ_OK;
    }
}

static pq_blob *encode_footer(const writer *w)
{
    PQ_AUTO_BUFFER pq_buffer footer = {0};
    size_t groups = 0;
    uint64_t rows = 0;
    for (size_t i = 0; i < PQ_MOST_RANGES; i++) {
        groups += w->ranges[i].count;
        rows += w->ranges[i].rows;
    }
    pq_thrift_writer t = {.out = &footer};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_put_schema(&t, 2, &w->schema->root);
    pq_thrift_put_i64(&t, 3, (int64_t)rows);
    pq_thrift_put_list(&t, 4, PQ_PUT_STRUCT, groups);
    for (size_t i = 0; i < PQ_MOST_RANGES; i++)
        pq_buffer_add(&footer, w->ranges[i].encoded.data, w->ranges[i].encoded.size);
    pq_thrift_put_end(&t);
    return pq_blob_copy(pq_buffer_bytes(&footer));
}

/* An export would say this in key-value metadata. Nobody else has the footer yet. */
static void restore_meanings(pq_footer *footer, const pq_out_schema *schema)
{
    pq_arena *arena = &((pq_file_schema *)footer->file_schema)->arena;
    for (size_t i = 0; i < footer->schema.root.leaf_count; i++) {
        pq_field *leaf = (pq_field *)footer->schema.leaves[i];
        pq_meaning *meaning = pq_arena_alloc(arena, 1, sizeof *meaning);
        *meaning = *pq_meaning_of(schema->sources[i]);
        meaning->pandas.is_range = false;
        leaf->meaning = meaning;
        leaf->type = schema->schema.leaves[i]->type;
    }
}

static void free_writer(writer *w, unsigned workers)
{
    for (unsigned worker = 0; worker < workers; worker++) {
        for (size_t i = 0; i < w->schema->root.leaf_count; i++)
            pq_page_builder_free(&w->builders[worker][i]);
        free(w->builders[worker]);
    }
    free((void *)w->builders);
    for (size_t i = 0; i < PQ_MOST_RANGES; i++)
        pq_buffer_free(&w->ranges[i].encoded);
}

pq_status pq_scratch_file_write(pq_sorter *sorter, const pq_out_schema *schema,
                                pq_record_unpack *unpack, const void *context, const char *name,
                                const pq_cancel *cancel, pq_file **out, pq_error *err)
{
    const pq_sorter_options *options = pq_sorter_options_of(sorter);
    pq_runtime *runtime = options->runtime;
    unsigned threads = runtime->settings.threads;
    size_t leaves = schema->schema.root.leaf_count;
    uint64_t affordable = pq_budget_look(runtime->budget).capacity_bytes / 16 / threads;
    uint64_t wanted = PQ_MAX(USUAL_GROUP_BYTES, leaves * USUAL_CHUNK_BYTES);

    PQ_AUTO pq_scratch *scratch = pq_scratch_new(runtime, options->disk_cache);
    pq_scratch_reserve(scratch, strlen("PAR1")); /* no page may lie where the magic would */
    writer w = {.schema = &schema->schema,
                .unpack = unpack,
                .context = context,
                .scratch = scratch,
                .group_bytes = PQ_MAX(PQ_MIN(wanted, affordable), LEAST_GROUP_BYTES),
                .builders = (pq_page_builder **)pq_alloc(threads, sizeof(pq_page_builder *))};
    for (unsigned i = 0; i < threads; i++)
        w.builders[i] = pq_alloc(leaves + 1, sizeof(pq_page_builder));
    pq_merge_reader reader = {write_range, &w, .worker_bytes = 4 * w.group_bytes};
    pq_status status = pq_sorter_merge(sorter, reader, cancel, err);
    PQ_AUTO pq_blob *encoded = encode_footer(&w);
    free_writer(&w, threads);
    PQ_TRY(status);

    PQ_AUTO pq_footer *footer = NULL;
    if (pq_footer_decode(encoded, NULL, &footer, err) != PQ_OK)
        return pq_fail_at(err, "%s", name);
    restore_meanings(footer, schema);
    *out = pq_file_of_scratch(runtime, scratch, footer, name);
    return PQ_OK;
}
