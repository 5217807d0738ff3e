/* The map is what the footer claims, so it also shows the bytes that nothing claims, and those
 * that are claimed twice. */
#include <inttypes.h>

#include "inspect/grid.h"
#include "inspect/limit.h"
#include "inspect/reports.h"
#include "inspect/wording.h"
#include "reader/tail.h"

typedef enum { CHUNK, BLOOM, COLUMN_INDEX, OFFSET_INDEX, FOOTER, FRAMING, GAP, KINDS } region_kind;

static const char *const TOTAL_NAMES[KINDS] = {"column chunks",  "bloom filters", "column indexes",
                                               "offset indexes", "footer",        "magic, length",
                                               "unaccounted for"};

/* What the footer says lies at an offset. There is one for every chunk and index, so it is small.
 */
typedef struct {
    uint64_t offset, size; /* an old bloom filter's size is not stated, and is 0 */
    uint32_t chunk;        /* group * leaves + leaf; or for FRAMING, whether it is the length */
    region_kind kind;
} claim;

/* A line of the map: a claim, a run of indexes, or a gap. */
typedef struct {
    uint64_t offset, size;
    region_kind kind;
    uint32_t leaf, leaves;
    size_t group;
    const char *name; /* of one that is not a chunk's */
} region;

typedef struct {
    const pq_view *view;
    const pq_file *file;
    const pq_cancel *cancel;
    PQ_ARRAY(claim) claims;
    size_t unplaced; /* chunks that are damaged, or not in this file */
} layout;

static void add(layout *l, claim c)
{
    pq_array_push(&l->claims, c);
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
    uint32_t chunk = (uint32_t)(group * l->file->footer->schema.root.leaf_count + leaf);
    const pq_extent extents[] = {[CHUNK] = info.pages,
                                 [BLOOM] = info.bloom_filter,
                                 [COLUMN_INDEX] = info.column_index,
                                 [OFFSET_INDEX] = info.offset_index};
    for (region_kind kind = CHUNK; kind <= OFFSET_INDEX; kind++) {
        pq_extent e = extents[kind];
        if (pq_file_holds(l->file, (pq_extent){e.offset, 1}) && (e.size > 0 || kind == BLOOM))
            add(l, (claim){(uint64_t)e.offset, (uint64_t)PQ_MAX(e.size, 0), chunk, kind});
        else if (kind == CHUNK && l->file->footer->groups[group].rows)
            l->unplaced++;
    }
}

static int by_offset(const void *first, const void *second)
{
    const claim *a = first, *b = second;
    const uint64_t keys[][2] = {{a->offset, b->offset}, {a->kind, b->kind}, {a->chunk, b->chunk}};
    for (size_t i = 0; i < PQ_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void gather_claims(layout *l)
{
    const pq_file *file = l->file;
    const pq_footer *footer = file->footer;
    add(l, (claim){0, PQ_MAGIC_BYTES, false, FRAMING});
    add(l, (claim){file->footer_offset, footer->stored_bytes, 0, FOOTER});
    add(l,
        (claim){file->size - PQ_TRAILER_BYTES, PQ_TRAILER_BYTES - PQ_MAGIC_BYTES, true, FRAMING});
    add(l, (claim){file->size - PQ_MAGIC_BYTES, PQ_MAGIC_BYTES, false, FRAMING});
    for (size_t group = 0; group < footer->group_count && !pq_cancel_requested(l->cancel); group++)
        for (uint32_t leaf = 0; leaf < footer->schema.root.leaf_count; leaf++)
            add_chunk(l, group, leaf);
    qsort(l->claims.items, l->claims.count, sizeof(claim), by_offset);
}

static region region_of(const layout *l, size_t index)
{
    const claim *c = &l->claims.items[index];
    region r = {.offset = c->offset, .size = c->size, .kind = c->kind};
    if (c->kind >= FOOTER) {
        const pq_file_keys *keys = l->file->footer->keys;
        const char *magic =
            keys && keys->encryption.is_footer_encrypted ? "magic PARE" : "magic PAR1";
        r.name = c->kind == FOOTER ? "footer" : c->chunk ? "footer length" : magic;
        return r;
    }
    uint32_t leaves = l->file->footer->schema.root.leaf_count;
    r.group = c->chunk / leaves;
    r.leaf = c->chunk % leaves;
    r.leaves = 1;
    return r;
}

static bool continues(const region *run, region r)
{
    return (r.kind == COLUMN_INDEX || r.kind == OFFSET_INDEX) && r.kind == run->kind &&
           r.group == run->group && r.offset == run->offset + run->size;
}

/* A place in the sorted claims. Zeroed, it is at the start. */
typedef struct {
    size_t next;
    uint64_t claimed_end;
} walk;

/* Gives the regions in order: it joins runs of indexes, and fills the gaps. */
static bool next_region(const layout *l, walk *w, region *out)
{
    const size_t count = l->claims.count;
    if (w->next == count)
        return false;
    region r = region_of(l, w->next);
    if (r.offset > w->claimed_end) {
        r = (region){w->claimed_end, r.offset - w->claimed_end, GAP, .name = "unaccounted for"};
    } else {
        if (++w->next < count && !r.size)
            r.size = l->claims.items[w->next].offset - r.offset;
        for (; w->next < count && continues(&r, region_of(l, w->next)); w->next++, r.leaves++)
            r.size += l->claims.items[w->next].size;
    }
    w->claimed_end = PQ_MAX(w->claimed_end, r.offset + r.size);
    *out = r;
    return true;
}

static void write_totals(const layout *l, pq_output *out)
{
    uint64_t totals[KINDS] = {0};
    region r;
    for (walk w = {0}; next_region(l, &w, &r);)
        totals[r.kind] += PQ_MIN(r.size, l->file->size - r.offset);
    PQ_AUTO_GRID pq_grid grid = {.out = out, .align = "lrrl", .indent = 2};
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (!totals[kind])
            continue;
        pq_grid_text(&grid, TOTAL_NAMES[kind]);
        pq_grid_text(&grid, pq_human_bytes(totals[kind]).text);
        pq_grid_text(&grid, pq_human_percent(totals[kind], l->file->size).text);
        pq_grid_text(&grid, pq_human_bar(totals[kind], l->file->size).text);
    }
    pq_grid_write(&grid);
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
        pq_word_name(l->file->footer->schema.leaves[r->leaf], out);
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

static pq_status write_map(const layout *l, pq_output *out, pq_error *err)
{
    uint64_t largest = 0, end = 0;
    uint64_t limit = pq_report_limit_for(l->view, l->file->footer->encoded.size);
    region r, before = region_of(l, 0);
    for (walk w = {0}; next_region(l, &w, &r);)
        largest = PQ_MAX(largest, r.kind == FOOTER ? 0 : r.size);

    PQ_AUTO_GRID pq_grid grid = {.out = out, .align = "rrbl", .indent = 2};
    PQ_AUTO_BUFFER pq_buffer what = {0};
    pq_grid_heads(&grid, "OFFSET\tSIZE\t\tCONTENTS");
    for (walk w = {0}; next_region(l, &w, &r); what.size = 0) {
        PQ_TRY(pq_report_check_size(grid.text_bytes, limit, err));
        PQ_TRY(pq_cancel_check(l->cancel, err));
        add_heading(l, &before, &r, &grid);
        before = r.kind == GAP ? before : r;
        describe(l, &r, &what);
        if (r.offset < end)
            pq_buffer_add_text(&what, " (overlaps)");
        end = PQ_MAX(end, r.offset + r.size);
        pq_grid_printf(&grid, "%" PRIu64, r.offset);
        pq_grid_text(&grid, pq_human_bytes(r.size).text);
        pq_grid_text(
            &grid, r.kind == FRAMING || r.kind == FOOTER ? "" : pq_human_bar(r.size, largest).text);
        pq_grid_bytes(&grid, pq_buffer_bytes(&what));
    }
    pq_grid_write(&grid);
    return PQ_OK;
}

static pq_status write_layout(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                              pq_error *err)
{
    const pq_table *table = pq_view_shape_of(view)->table;
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_table_part_open_briefly(table, 0, cancel, &file, err));
    layout l = {.view = view, .file = file, .cancel = cancel};
    gather_claims(&l);

    pq_human_paragraph(&out->text, "", "%s: %s (%s)", pq_table_part_name(table, 0),
                       pq_human_bytes(file->size).text, pq_human_many(file->size, "byte").text);
    pq_buffer_add_byte(&out->text, '\n');
    write_totals(&l, out);
    pq_buffer_add_byte(&out->text, '\n');
    pq_status status = write_map(&l, out, err);
    if (l.unplaced)
        pq_buffer_printf(&out->text,
                         "\nNot shown: %s that the footer does not place in this file%s.\n",
                         pq_human_many(l.unplaced, "chunk").text,
                         file->footer->keys ? ", or whose key is missing" : "");
    pq_array_free(&l.claims);
    return status;
}

pq_status pq_report_layout_txt(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                               pq_error *err)
{
    /* A chunk's entry in the footer takes about 100 bytes, and its claims about as many while they
     * are sorted. */
    const pq_table *table = pq_view_shape_of(view)->table;
    pq_lease lease = {0};
    PQ_TRY(pq_report_take_lease(view, &lease, pq_table_largest_footer_bytes(table), cancel, err));
    pq_status status = write_layout(view, cancel, out, err);
    pq_lease_end(pq_table_runtime(table)->budget, &lease);
    return status;
}
