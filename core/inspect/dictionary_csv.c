#include "inspect/anatomy.h"
#include "inspect/limit.h"
#include "inspect/reports.h"

enum { BATCH_ENTRIES = 4096 };
#define BATCH_BYTES (256 * PQ_KIB)

pq_status pq_report_has_dictionary(const pq_view *view, const pq_cancel *cancel, bool *out,
                                   pq_error *err)
{
    PQ_AUTO_CHUNK_SET pq_chunk_set set = {0};
    PQ_TRY(pq_chunk_set_of(view, cancel, &set, err));
    pq_chunk_info info;
    pq_error damage; /* must not keep the chunk's directory from being listed */
    *out =
        set.leaf_count == 1 && set.file->footer->groups[set.group].rows &&
        pq_footer_chunk(set.file->footer, set.group, set.origins->leaf, &info, &damage) == PQ_OK &&
        (info.dictionary_offset >= 0 || info.dictionary_page_count > 0 ||
         info.encodings & (1U << PQ_PLAIN_DICTIONARY | 1U << PQ_RLE_DICTIONARY));
    return PQ_OK;
}

/* The entries are rendered as the rows of a column that is flat and has no nulls. */
static pq_status write_entries(const pq_view *view, pq_renderer *renderer, const pq_field *leaf,
                               const pq_dictionary *dictionary, const pq_cancel *cancel,
                               pq_output *out, pq_error *err)
{
    pq_field flat = {.name = leaf->name,
                     .tree_name = leaf->tree_name,
                     .shape = PQ_SHAPE_LEAF,
                     .type = leaf->type,
                     .leaf_count = 1};
    for (size_t done = 0, rows; done < dictionary->count; done += rows) {
        PQ_TRY(pq_report_may_go_on(out, pq_report_limit(view), cancel, err));
        size_t count = PQ_MIN(dictionary->count - done, BATCH_ENTRIES);
        const uint8_t *values = dictionary->values;
        pq_vector vector = {
            .entries = count, .count = count, .values = values + done * pq_type_stride(&flat.type)};
        pq_batch_column column = {&flat, &vector};
        pq_batch batch = {.rows = count,
                          .column_count = 1,
                          .columns = &column,
                          .generation = 1,
                          .first_row = done};
        PQ_TRY(pq_renderer_write(renderer, &batch, BATCH_BYTES, &out->text, &rows, err));
    }
    return PQ_OK;
}

static pq_status write_dictionary(const pq_view *view, const pq_text_options *options,
                                  const pq_chunk_set *set, pq_chunk *chunk, const pq_cancel *cancel,
                                  pq_output *out, pq_error *err)
{
    PQ_AUTO pq_dictionary *dictionary = NULL;
    PQ_TRY(pq_chunk_dictionary(chunk, cancel, &dictionary, err));

    uint32_t leaf = set->origins->leaf;
    pq_renderer *renderer =
        pq_renderer_new(PQ_CSV, options, &pq_view_shape_of(view)->columns->label, 1,
                        set->file->runtime->settings.max_page_bytes);
    pq_renderer_header(renderer, &out->text);
    const pq_field *field = set->file->footer->schema.leaves[leaf];
    pq_status status =
        dictionary ? write_entries(view, renderer, field, dictionary, cancel, out, err) : PQ_OK;
    pq_renderer_free(renderer);
    return status == PQ_OK ? PQ_OK : pq_file_fail_at(set->file, set->group, leaf, err);
}

pq_status pq_report_dictionary_csv(const pq_view *view, const pq_text_options *options,
                                   const pq_cancel *cancel, pq_output *out, pq_error *err)
{
    PQ_AUTO_CHUNK_SET pq_chunk_set set = {0};
    PQ_TRY(pq_chunk_set_of(view, cancel, &set, err));
    if (set.leaf_count != 1)
        return pq_fail(err, PQ_NOT_FOUND, "this column has no dictionary of its own");
    PQ_AUTO pq_chunk *chunk = NULL;
    PQ_TRY(pq_chunk_open(set.file, set.group, set.origins->leaf, NULL, &chunk, err));

    /* The dictionary, and as much again for the page that it is decoded from. */
    pq_budget *budget = set.file->runtime->budget;
    pq_lease lease = {.is_express = !set.file->io.round_trips};
    uint64_t bytes = 2 * pq_chunk_estimate(pq_chunk_info_of(chunk)).shared_bytes;
    PQ_TRY(pq_lease_take(budget, &lease, (pq_lease_size){.page_bytes = bytes}, cancel, err));
    pq_status status = write_dictionary(view, options, &set, chunk, cancel, out, err);
    pq_lease_end(budget, &lease);
    return status;
}
