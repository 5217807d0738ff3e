#include "inspect/grid.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"

enum { MAX_COLUMNS = 16, GAP = 2, LINE = -1, BROKEN_ROW_COST = 8 };

typedef struct {
    size_t start, size; /* in the grid's text */
    int width;          /* LINE for one that is not a cell */
} cell;

void pq_grid_free(pq_grid *grid)
{
    pq_buffer_free(&grid->text);
    pq_buffer_free(&grid->cells);
}

static cell *add(pq_grid *grid, pq_bytes text)
{
    cell *c = pq_buffer_extend(&grid->cells, sizeof *c);
    pq_buffer_room(&grid->text, text.size);
    c->start = grid->text.size;
    pq_buffer_add_printable(&grid->text, text);
    c->size = grid->text.size - c->start;
    size_t width = pq_human_width((pq_bytes){grid->text.data + c->start, c->size});
    c->width = (int)PQ_MIN(width, PQ_REPORT_WIDTH);
    return c;
}

void pq_grid_bytes(pq_grid *grid, pq_bytes text)
{
    add(grid, text);
}

void pq_grid_text(pq_grid *grid, const char *text)
{
    add(grid, pq_bytes_of(text));
}

void pq_grid_printf(pq_grid *grid, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    PQ_AUTO_FREE char *text = NULL;
    if (vasprintf(&text, format, args) < 0)
        abort();
    va_end(args);
    pq_grid_text(grid, text);
}

void pq_grid_heads(pq_grid *grid, const char *texts)
{
    for (const char *column = grid->align; *column; column++) {
        size_t size = strcspn(texts, "\t");
        add(grid, (pq_bytes){(const uint8_t *)texts, size});
        texts += size + (texts[size] == '\t');
    }
}

void pq_grid_line(pq_grid *grid, const char *text)
{
    add(grid, pq_bytes_of(text))->width = LINE;
}

typedef struct {
    size_t count;
    int widths[MAX_COLUMNS], first_heading_width;
    size_t cells_of_width[MAX_COLUMNS][PQ_REPORT_WIDTH + 1];
} columns;

static int total_width(const columns *c, unsigned indent)
{
    int total = (int)indent - GAP;
    for (size_t i = 0; i < c->count; i++)
        total += c->widths[i] ? c->widths[i] + GAP : 0;
    return total;
}

/* Narrows the column that gives up the most of `excess` for each cell that will then overflow. A
 * name on a line of its own reads far better than a row that is broken in the middle. */
static bool narrow(columns *c, const char *align, int excess)
{
    double best = 0;
    size_t best_column = 0;
    int best_width = 0;
    for (size_t i = 0; i < c->count; i++) {
        size_t overflowing = 0;
        int least = align[i] == 'n' ? c->first_heading_width : 1;
        for (int width = c->widths[i] - 1; strchr("nl", align[i]) && width >= least; width--) {
            overflowing +=
                c->cells_of_width[i][width + 1] * (align[i] == 'n' ? 1 : BROKEN_ROW_COST);
            double gain = PQ_MIN(c->widths[i] - width, excess) / (double)overflowing;
            if (c->cells_of_width[i][width] && gain > best) {
                best = gain;
                best_column = i;
                best_width = width;
            }
        }
    }
    if (best_width)
        c->widths[best_column] = best_width;
    return best_width;
}

static void measure(const pq_grid *grid, const cell *cells, size_t count, columns *c)
{
    c->count = strlen(grid->align);
    c->first_heading_width = count ? cells->width : 0;
    assert(c->count && c->count <= MAX_COLUMNS);
    for (size_t i = 0, column = 0; i < count; i++) {
        if (cells[i].width == LINE)
            continue;
        c->cells_of_width[column][cells[i].width]++;
        c->widths[column] = PQ_MAX(c->widths[column], cells[i].width);
        column = (column + 1) % c->count;
    }
    for (int excess; (excess = total_width(c, grid->indent) - PQ_REPORT_WIDTH) > 0;)
        if (!narrow(c, grid->align, excess))
            break;
}

/* `used` is how far along its line `out` is. Gives that again. */
static int place(const pq_grid *grid, const cell *c, int start, int used, pq_buffer *out)
{
    if (!c->size)
        return used;
    start = PQ_MAX(PQ_MIN(start, PQ_REPORT_WIDTH - c->width), 0);
    if (used && used + GAP > start) {
        pq_buffer_add_byte(out, '\n');
        used = 0;
    }
    memset(pq_buffer_extend(out, (size_t)(start - used)), ' ', (size_t)(start - used));
    pq_buffer_add(out, grid->text.data + c->start, c->size);
    return start + c->width;
}

void pq_grid_write(const pq_grid *grid, pq_buffer *out)
{
    const cell *cells = (const cell *)grid->cells.data;
    size_t count = grid->cells.size / sizeof *cells, column = 0;
    columns c = {0};
    measure(grid, cells, count, &c);

    int start = (int)grid->indent, used = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].width == LINE) {
            pq_buffer_add(out, grid->text.data + cells[i].start, cells[i].size);
            pq_buffer_add_byte(out, '\n');
            continue;
        }
        int width = c.widths[column];
        int padding = grid->align[column] == 'r' ? width - cells[i].width : 0;
        used = place(grid, &cells[i], start + padding, used, out);
        start += width ? width + GAP : 0;
        if (++column < c.count)
            continue;
        pq_buffer_add_byte(out, '\n');
        column = 0;
        start = (int)grid->indent;
        used = 0;
    }
}
