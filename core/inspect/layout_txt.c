/* The map is what the footer claims, so it also shows the bytes that nothing claims, and those
 * that are claimed twice. */
#include <inttypes.h>

#include "inspect/grid.h"
#include "inspect/limit.h"
#include "inspect/reports.h"
#include "reader/tail.h"

typedef enum { CHUNK, BLOOM, COLUMN_INDEX, OFFSET_INDEX, FOOTER, FRAMING, GAP, KINDS } region_kind;

static const char *const TOTAL_NAMES[KINDS] = {"column chunks",  "bloom filters", "column indexes",
                                               "offset indexes", "footer",        "magic, length",
                                               "unaccounted for"};

typedef struct {
    uint64_t offset, size; /* an old bloom filter's is 0 until its neighbour is known */
    region_kind kind;
    uint32_t leaf, leaves; /* a run of indexes is one region */
    size_t group;
    const char *name; /* of one that is not a chunk's */
} region;

typedef struct {
    const pq_view *view;
    const pq_file *file;
    const pq_cancel *cancel;
    pq_buffer regions;
    size_t unplaced; /* chunks that are damaged, or not in this file */
} layout;

static void add(layout *l, region r)
{
    pq_buffer_add(&l->regions, &r, sizeof r);
}

static void add_chunk(layout *l, size_t group, uint32_t leaf)
{
    pq_chunk_info info;
    pq_error damage;
    if (pq_footer_chunk(l->file->footer, group, leaf, &info, &damage) != PQ_OK ||
        info.file_path.size) {
        l->unplaced++;
        return;
    }
    const pq_extent extents[] = {[CHUNK] = info.pages,
                                 [BLOOM] = info.bloom_filter,
                                 [COLUMN_INDEX] = info.column_index,
                                 [OFFSET_INDEX] = info.offset_index};
    for (region_kind kind = CHUNK; kind <= OFFSET_INDEX; kind++) {
        pq_extent e = extents[kind];
        if (pq_file_holds(l->file, (pq_extent){e.offset, 1}) && (e.size > 0 || kind == BLOOM))
            add(l, (region){(uint64_t)e.offset, (uint64_t)PQ_MAX(e.size, 0), kind, leaf, 1, group,
                            NULL});
        else if (kind == CHUNK && l->file->footer->groups[group].rows)
            l->unplaced++;
    }
}

static int by_offset(const void *first, const void *second)
{
    const region *a = first, *b = second;
    const uint64_t keys[][2] = {
        {a->offset, b->offset}, {a->kind, b->kind}, {a->group, b->group}, {a->leaf, b->leaf}};
    for (size_t i = 0; i < PQ_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool continues(const region *run, const region *r)
{
    return (r->kind == COLUMN_INDEX || r->kind == OFFSET_INDEX) && r->kind == run->kind &&
           r->group == run->group && r->offset == run->offset + run->size;
}

/* Sorts the regions, joins runs of indexes and fills the gaps. */
static void arrange(layout *l)
{
    PQ_AUTO_BUFFER pq_buffer claimed = l->regions;
    l->regions = (pq_buffer){0};
    region *regions = (region *)claimed.data;
    size_t count = claimed.size / sizeof *regions;
    qsort(regions, count, sizeof *regions, by_offset);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        region r = regions[i];
        if (!r.size && i + 1 < count)
            r.size = regions[i + 1].offset - r.offset;
        for (; i + 1 < count && continues(&r, &regions[i + 1]); i++, r.leaves++)
            r.size += regions[i + 1].size;
        if (r.offset > end)
            add(l, (region){end, r.offset - end, GAP, .name = "unaccounted for"});
        add(l, r);
        end = PQ_MAX(end, r.offset + r.size);
    }
}

static void write_totals(const layout *l, const region *regions, size_t count, pq_buffer *out)
{
    uint64_t totals[KINDS] = {0};
    for (size_t i = 0; i < count; i++)
        totals[regions[i].kind] += PQ_MIN(regions[i].size, l->file->size - regions[i].offset);
    PQ_AUTO_GRID pq_grid grid = {.align = "lrrl", .indent = 2};
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (!totals[kind])
            continue;
        pq_grid_text(&grid, TOTAL_NAMES[kind]);
        pq_grid_text(&grid, pq_human_bytes(totals[kind]).text);
        pq_grid_text(&grid, pq_human_percent(totals[kind], l->file->size).text);
        pq_grid_text(&grid, pq_human_bar(totals[kind], l->file->size).text);
    }
    pq_grid_write(&grid, out);
}

static void describe(const layout *l, const region *r, pq_buffer *out)
{
    static const char *const KIND_NAMES[] = {"chunk", "bloom filter", "column index",
                                             "offset index"};
    if (r->kind >= FOOTER) {
        pq_buffer_add_text(out, r->name);
        return;
    }
    pq_buffer_add_text(out, KIND_NAMES[r->kind]);
    pq_buffer_add_text(out, r->leaves > 1 ? "es of " : " of ");
    if (r->leaves > 1)
        pq_buffer_add_text(out, pq_human_many(r->leaves, "column").text);
    else
        pq_field_path(l->file->footer->schema.leaves[r->leaf], out);
    if (r->kind != CHUNK)
        pq_buffer_printf(out, ", row group %zu", r->group);
}

static void add_heading(const layout *l, const region *before, const region *r, pq_grid *grid)
{
    bool same_group = before->kind == CHUNK && before->group == r->group;
    if (r->kind == CHUNK && !same_group) {
        uint64_t rows = l->file->footer->groups[r->group].rows;
        PQ_AUTO_FREE char *heading =
            pq_format("Row group %zu: %s", r->group, pq_human_many(rows, "row").text);
        pq_grid_line(grid, "");
        pq_grid_line(grid, heading);
    } else if (r->kind != before->kind && r->kind != GAP &&
               (before->kind == CHUNK || r->kind == FOOTER)) {
        pq_grid_line(grid, "");
    }
}

static pq_status write_map(const layout *l, const region *regions, size_t count, pq_buffer *out,
                           pq_error *err)
{
    uint64_t largest = 0, end = 0;
    for (size_t i = 0; i < count; i++)
        largest = PQ_MAX(largest, regions[i].kind == FOOTER ? 0 : regions[i].size);

    PQ_AUTO_GRID pq_grid grid = {.align = "rrbl", .indent = 2};
    PQ_AUTO_BUFFER pq_buffer what = {0};
    pq_grid_heads(&grid, "OFFSET\tSIZE\t\tCONTENTS");
    for (const region *r = regions, *before = regions; r < regions + count; r++, what.size = 0) {
        PQ_TRY(pq_report_may_go_on(l->view, grid.text.size, l->cancel, err));
        add_heading(l, before, r, &grid);
        before = r->kind == GAP ? before : r;
        describe(l, r, &what);
        if (r->offset < end)
            pq_buffer_add_text(&what, " (overlaps)");
        end = PQ_MAX(end, r->offset + r->size);
        pq_grid_printf(&grid, "%" PRIu64, r->offset);
        pq_grid_text(&grid, pq_human_bytes(r->size).text);
        pq_grid_text(&grid, r->kind == FRAMING || r->kind == FOOTER
                                ? ""
                                : pq_human_bar(r->size, largest).text);
        pq_grid_bytes(&grid, pq_buffer_bytes(&what));
    }
    pq_grid_write(&grid, out);
    return PQ_OK;
}

pq_status pq_report_layout_txt(const pq_view *view, const pq_cancel *cancel, pq_buffer *out,
                               pq_error *err)
{
    const pq_table *table = pq_view_shape_of(view)->table;
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_table_part_open(table, 0, cancel, &file, err));
    const pq_footer *footer = file->footer;

    layout l = {.view = view, .file = file, .cancel = cancel};
    add(&l, (region){0, PQ_MAGIC_BYTES, FRAMING, .name = "magic PAR1"});
    add(&l, (region){file->footer_offset, footer->encoded.size, FOOTER, .name = "footer"});
    add(&l, (region){file->size - PQ_TRAILER_BYTES, PQ_TRAILER_BYTES - PQ_MAGIC_BYTES, FRAMING,
                     .name = "footer length"});
    add(&l, (region){file->size - PQ_MAGIC_BYTES, PQ_MAGIC_BYTES, FRAMING, .name = "magic PAR1"});
    for (size_t group = 0; group < footer->group_count && !pq_cancel_requested(cancel); group++)
        for (uint32_t leaf = 0; leaf < footer->schema.root.leaf_count; leaf++)
            add_chunk(&l, group, leaf);
    arrange(&l);

    const region *regions = (const region *)l.regions.data;
    size_t count = l.regions.size / sizeof *regions;
    pq_human_paragraph(out, "", "%s: %s (%s)", pq_table_part_name(table, 0),
                       pq_human_bytes(file->size).text, pq_human_many(file->size, "byte").text);
    pq_buffer_add_byte(out, '\n');
    write_totals(&l, regions, count, out);
    pq_buffer_add_byte(out, '\n');
    pq_status status = write_map(&l, regions, count, out, err);
    if (l.unplaced)
        pq_buffer_printf(out, "\nNot shown: %s that the footer does not place in this file.\n",
                         pq_human_many(l.unplaced, "chunk").text);
    pq_buffer_free(&l.regions);
    return status;
}
