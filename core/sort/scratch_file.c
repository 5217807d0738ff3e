#include "sort/scratch_file.h"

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

static void add_page(const pq_field *leaf, const pq_page_builder *builder, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer start = {0};
    pq_bytes values = pq_buffer_bytes(&builder->values);
    if (leaf->rep)
        pq_encode_levels(pq_buffer_bytes(&builder->rep), leaf->rep, &start);
    if (leaf->def)
        pq_encode_levels(pq_buffer_bytes(&builder->def), leaf->def, &start);
    if (leaf->type.physical == PQ_BOOLEAN) {
        pq_encode_booleans(values, &start);
        values.size = 0;
    }
    uint32_t size = (uint32_t)(start.size + values.size);
    pq_put_page_header(&(pq_page_header){.type = PQ_DATA_PAGE,
                                         .encoding = PQ_PLAIN,
                                         .values = (uint32_t)builder->entries,
                                         .compressed_bytes = size,
                                         .uncompressed_bytes = size},
                       out);
    pq_buffer_add(out, start.data, start.size);
    pq_buffer_add(out, values.data, values.size);
}

static pq_status write_group(const writer *w, pq_page_builder *builders, uint64_t rows,
                             pq_buffer *pages, group_list *list, pq_error *err)
{
    size_t leaves = w->schema->root.leaf_count;
    PQ_AUTO_FREE size_t *starts = pq_alloc(leaves + 1, sizeof *starts);
    pages->size = 0;
    for (size_t i = 0; i < leaves; i++) {
        add_page(w->schema->leaves[i], &builders[i], pages);
        starts[i + 1] = pages->size;
    }
    uint64_t offset;
    PQ_TRY(pq_scratch_put(w->scratch, pq_buffer_bytes(pages), &offset, err));

    pq_thrift_writer t = {.out = &list->encoded};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_list(&t, 1, PQ_PUT_STRUCT, leaves);
    for (size_t i = 0; i < leaves; i++) {
        pq_extent page = {(int64_t)(offset + starts[i]), (int64_t)(starts[i + 1] - starts[i])};
        pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
        pq_put_plain_chunk(&t, 3, w->schema->leaves[i], builders[i].entries, page);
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

    PQ_AUTO pq_scratch *scratch = pq_scratch_new(options->disk_cache);
    pq_scratch_reserve(scratch, strlen("PAR1")); /* no page may lie where the magic would */
    writer w = {.schema = &schema->schema,
                .unpack = unpack,
                .context = context,
                .scratch = scratch,
                .group_bytes = PQ_MAX(PQ_MIN(wanted, affordable), LEAST_GROUP_BYTES),
                .builders = (pq_page_builder **)pq_alloc(threads, sizeof(pq_page_builder *))};
    for (unsigned i = 0; i < threads; i++)
        w.builders[i] = pq_alloc(leaves + 1, sizeof(pq_page_builder));
    pq_merge_reader reader = {write_range, &w, .worker_bytes = 3 * w.group_bytes};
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
