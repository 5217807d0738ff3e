/* People open this to look into a damaged chunk too, so it shows the pages that can be found, and
 * then says what stopped it. */
#include <inttypes.h>

#include "inspect/anatomy.h"
#include "inspect/grid.h"
#include "inspect/reports.h"
#include "inspect/wording.h"

enum { VALUE_WIDTH = 24 };

typedef struct {
    const pq_anatomy *anatomy;
    const pq_stored_page *pages;
    size_t count;
    uint64_t rows;
    pq_trust trust;
    pq_legend *legend;
} listing;

static const char *kind_of(pq_page_type type)
{
    static const char *const KINDS[] = {"data", "index", "dictionary", "data v2"};
    return (unsigned)type < PQ_COUNT(KINDS) ? KINDS[type] : "unknown";
}

static void write_pages(const listing *l, pq_buffer *out)
{
    PQ_AUTO_GRID pq_grid grid = {.align = "rllrrrl", .indent = 2};
    pq_grid_heads(&grid, "OFFSET\tKIND\tENCODING\tVALUES\tSIZE\tRAW\tCRC");
    for (const pq_stored_page *page = l->pages; page < l->pages + l->count; page++) {
        const pq_page_header *h = &page->header;
        bool has_values = pq_is_data_page(h) || h->type == PQ_DICTIONARY_PAGE;
        pq_grid_printf(&grid, "%" PRIu64, page->offset);
        pq_grid_text(&grid, kind_of(h->type));
        pq_grid_text(&grid, has_values ? pq_encoding_name(h->encoding) : "");
        pq_grid_text(&grid, has_values ? pq_human_count(h->values).text : "");
        pq_grid_text(&grid, pq_human_bytes(h->compressed_bytes).text);
        pq_grid_text(&grid, pq_human_bytes(h->uncompressed_bytes).text);
        pq_grid_text(&grid, h->has_crc ? "yes" : "no");
    }
    pq_grid_write(&grid, out);
}

static pq_range_facts facts_of(const listing *l, const pq_stored_page *page, ptrdiff_t number)
{
    const pq_offset_index *offsets = l->anatomy->offsets;
    if (!offsets || !l->anatomy->index || number < 0)
        return pq_facts_of_page(&l->trust, &page->header, &page->statistics);
    uint64_t end =
        (size_t)number + 1 < offsets->count ? offsets->pages[number + 1].first_row : l->rows;
    return pq_facts_of_indexed_page(&l->trust, &l->anatomy->index->pages[number],
                                    end - offsets->pages[number].first_row);
}

static void add_facts(const listing *l, const pq_range_facts *facts, pq_legend *legend,
                      pq_grid *grid)
{
    PQ_AUTO_BUFFER pq_buffer cell = {0};
    pq_word_nulls(legend, facts, &cell);
    pq_grid_bytes(grid, pq_buffer_bytes(&cell));
    for (int is_max = 0; is_max <= 1; is_max++) {
        cell.size = 0;
        pq_word_bound(legend, &l->trust.leaf->type, facts, is_max, VALUE_WIDTH, &cell);
        pq_grid_bytes(grid, pq_buffer_bytes(&cell));
    }
}

static void write_bounds(const listing *l, pq_buffer *out)
{
    PQ_AUTO_GRID pq_grid grid = {.align = "rrrll", .indent = 2};
    bool has_rows = l->anatomy->offsets || !l->trust.leaf->rep, has_bounds = false;
    pq_grid_heads(&grid, has_rows ? "OFFSET\tROW\tNULLS\tMIN\tMAX" : "OFFSET\t\tNULLS\tMIN\tMAX");
    pq_legend legend = *l->legend;
    uint64_t values = 0;
    for (const pq_stored_page *page = l->pages; page < l->pages + l->count; page++) {
        if (!pq_is_data_page(&page->header))
            continue;
        ptrdiff_t number = pq_anatomy_index_of(l->anatomy, page->offset);
        pq_range_facts facts = facts_of(l, page, number);
        has_bounds |= facts.min.kind != PQ_BOUND_ABSENT;
        pq_grid_printf(&grid, "%" PRIu64, page->offset);
        if (!l->trust.leaf->rep || number >= 0)
            pq_grid_printf(&grid, "%" PRIu64,
                           l->trust.leaf->rep ? l->anatomy->offsets->pages[number].first_row
                                              : values);
        else
            pq_grid_text(&grid, "");
        add_facts(l, &facts, &legend, &grid);
        values += page->header.values;
    }
    if (!has_bounds) {
        pq_buffer_add_text(out, "\nNo page has a min and max, in a page index or in its header.\n");
        return;
    }
    *l->legend = legend;
    pq_buffer_printf(out, "\nFrom the page %s:\n\n",
                     l->anatomy->offsets && l->anatomy->index ? "index" : "headers");
    pq_grid_write(&grid, out);
}

static void write_fault(const pq_error *fault, pq_buffer *out)
{
    if (fault->status == PQ_OK)
        return;
    pq_buffer_add_byte(out, '\n');
    pq_human_paragraph(out, "Cannot be read: ", "%s", fault->message);
}

static pq_status write_leaf(const pq_chunk_set *set, uint32_t leaf, const pq_cancel *cancel,
                            pq_legend *legend, pq_buffer *out, pq_error *err)
{
    const pq_footer *footer = set->file->footer;
    PQ_AUTO_BUFFER pq_buffer title = {0};
    pq_field_path(footer->schema.leaves[leaf], &title);
    pq_buffer_add_text(&title, ", ");
    pq_field_describe(footer->schema.leaves[leaf], &title);
    pq_human_paragraph(out, "", "Column %s, in row group %zu", pq_buffer_text(&title), set->group);

    PQ_AUTO pq_chunk *chunk = NULL;
    pq_error refusal;
    if (pq_chunk_open(set->file, set->group, leaf, NULL, &chunk, &refusal) != PQ_OK) {
        write_fault(&refusal, out);
        return PQ_OK;
    }
    PQ_AUTO_ANATOMY pq_anatomy anatomy = {0};
    PQ_TRY(pq_anatomy_read(set->file, set->group, chunk, cancel, &anatomy, err));
    listing l = {.anatomy = &anatomy,
                 .pages = anatomy.pages.items,
                 .count = anatomy.pages.count,
                 .rows = footer->groups[set->group].rows,
                 .trust = pq_trust_of(footer, leaf),
                 .legend = legend};
    pq_buffer_printf(out, "  %s, %s, %s\n", pq_human_many(l.rows, "row").text,
                     pq_human_many(l.count, "page").text,
                     pq_codec_name(pq_chunk_info_of(chunk)->codec));
    if (l.count) {
        pq_buffer_add_byte(out, '\n');
        write_pages(&l, out);
        write_bounds(&l, out);
    }
    write_fault(&anatomy.walk_fault, out);
    write_fault(&anatomy.offsets_fault, out);
    write_fault(&anatomy.index_fault, out);
    return PQ_OK;
}

pq_status pq_report_pages_txt(const pq_view *view, const pq_cancel *cancel, pq_buffer *out,
                              pq_error *err)
{
    PQ_AUTO_CHUNK_SET pq_chunk_set set = {0};
    PQ_TRY(pq_chunk_set_of(view, cancel, &set, err));
    if (!set.leaf_count)
        pq_buffer_add_text(out, "This column is not stored in the file, so it has no pages.\n");
    pq_legend legend = {0};
    for (uint32_t i = 0; i < set.leaf_count; i++) {
        pq_buffer_add_text(out, i ? "\n" : "");
        PQ_TRY(write_leaf(&set, set.origins[i].leaf, cancel, &legend, out, err));
    }
    pq_legend_write(&legend, out);
    return PQ_OK;
}
