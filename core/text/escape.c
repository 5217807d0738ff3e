#include "text/escape.h"

enum { MOST_GROWTH = 6 }; /* a control byte in JSON */

struct pq_escaping {
    pq_specials specials;
    /* Writes what stands for a special byte, or for up to three bytes that are not UTF-8. */
    uint8_t *(*put)(uint8_t *at, pq_bytes special);
};

static const uint8_t escape_letters[128] = {
    ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
    ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
};

static uint8_t *put_backslashed(uint8_t *at, pq_bytes special)
{
    return pq_put_byte(pq_put_byte(at, '\\'), escape_letters[special.data[0]]);
}

static uint8_t *put_json(uint8_t *at, pq_bytes special)
{
    uint8_t byte = special.data[0];
    if (byte >= 0x80)
        return mempcpy(at, "\xEF\xBF\xBD", 3);
    if (escape_letters[byte])
        return put_backslashed(at, special);
    return pq_put_hex(mempcpy(at, "\\u00", 4), byte);
}

static uint8_t *put_binary(uint8_t *at, pq_bytes special)
{
    static const uint8_t hex[] = "0123456789ABCDEF";
    for (size_t i = 0; i < special.size; i++) {
        uint8_t byte = special.data[i];
        at = mempcpy(at, (uint8_t[]){'\\', 'x', hex[byte >> 4], hex[byte & 15]}, 4);
    }
    return at;
}

static uint8_t *put_doubled(uint8_t *at, pq_bytes special)
{
    return pq_put_byte(pq_put_byte(at, special.data[0]), special.data[0]);
}

const pq_escaping pq_json_escaping = {{{'"', '\\', '"', '"'}, true, true}, put_json};
const pq_escaping pq_binary_escaping = {{{'\\', 0x7F, 0x7F, 0x7F}, true, true}, put_binary};
static const pq_escaping tsv_escaping = {{{'\\', '\t', '\r', '\n'}, false, false}, put_backslashed};
static const pq_escaping csv_escaping = {{{'"', '"', '"', '"'}, false, false}, put_doubled};

/* Each of these two escapes some bytes from the front of `text`. */

static void add_runs(const pq_search *search, const pq_escaping *escaping, pq_bytes *text,
                     pq_buffer *out)
{
    pq_bytes part = {text->data, PQ_MIN(text->size, PQ_FIND_BYTES)};
    *text = (pq_bytes){text->data + part.size, text->size - part.size};
    uint16_t places[PQ_FIND_BYTES];
    size_t count = search->find(&escaping->specials, part, places), done = 0;
    uint8_t *at = pq_buffer_room(out, part.size + count * MOST_GROWTH);
    for (size_t i = 0; i < count; i++) {
        size_t next = places[i];
        at = pq_put_bytes(at, (pq_bytes){part.data + done, next - done}, PQ_SLACK);
        at = escaping->put(at, (pq_bytes){part.data + next, 1});
        done = next + 1;
    }
    at = pq_put_bytes(at, (pq_bytes){part.data + done, part.size - done}, PQ_SLACK);
    out->size = (size_t)(at - out->data);
}

static void add_character(const pq_escaping *escaping, pq_bytes *text, pq_buffer *out)
{
    pq_bytes taken;
    uint8_t *at = pq_buffer_room(out, 3 * MOST_GROWTH);
    if (pq_take_utf8(text, &taken) && !pq_is_special(&escaping->specials, taken.data[0]))
        at = pq_put_bytes(at, taken, 4);
    else
        at = escaping->put(at, taken);
    out->size = (size_t)(at - out->data);
}

pq_status pq_escape(const pq_workspace *work, const pq_escaping *escaping, pq_bytes text,
                    pq_buffer *out, pq_error *err)
{
    bool sound = !escaping->specials.utf8 || work->search->is_utf8(text);
    while (text.size) {
        if (sound)
            add_runs(work->search, escaping, &text, out);
        else
            add_character(escaping, &text, out);
        PQ_TRY(pq_workspace_allow(work, out->size, err));
    }
    return PQ_OK;
}

/* Points the picked cells at their new texts, once the buffer that holds them has stopped moving.
 */
static void anchor(pq_cell *cells, const uint32_t *picked, size_t count, const uint8_t *text)
{
    for (size_t i = 0; i < count; i++) {
        cells[picked[i]].data = text;
        text += cells[picked[i]].size;
    }
}

static pq_status escape_picked(pq_workspace *work, const pq_escaping *escaping, pq_cell *cells,
                               const uint32_t *picked, size_t count, pq_error *err)
{
    pq_buffer *text = pq_workspace_buffer(work);
    for (size_t i = 0; i < count; i++) {
        size_t start = text->size;
        PQ_TRY(pq_escape(work, escaping, pq_cell_bytes(&cells[picked[i]]), text, err));
        cells[picked[i]].size = (uint32_t)(text->size - start);
    }
    anchor(cells, picked, count, text->data);
    return PQ_OK;
}

pq_status pq_cells_escape(pq_workspace *work, const pq_escaping *escaping, pq_cell *cells,
                          size_t count, pq_error *err)
{
    uint32_t *picked = pq_workspace_array(work, count, sizeof *picked);
    size_t found = work->search->pick(&escaping->specials, cells, count, picked);
    return escape_picked(work, escaping, cells, picked, found, err);
}

/* Spreadsheets may trim the spaces before a formula. */
static bool is_formula(pq_bytes text, bool numeric)
{
    if (numeric && text.size > 1 && text.data[1] >= '0' && text.data[1] <= '9')
        return false;
    size_t at = 0;
    while (at < text.size && text.data[at] == ' ')
        at++;
    return at < text.size && text.data[at] && strchr("=+-@\t\r\n", text.data[at]);
}

static pq_status guard_formulas(pq_workspace *work, bool numeric, pq_cell *cells, size_t count,
                                pq_error *err)
{
    uint32_t *picked = pq_workspace_array(work, count, sizeof *picked);
    pq_buffer *text = pq_workspace_buffer(work);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_formula(pq_cell_bytes(&cells[i]), numeric))
            continue;
        PQ_TRY(pq_workspace_allow(work, text->size + 1 + cells[i].size, err));
        pq_buffer_add_byte(text, '\'');
        pq_buffer_add(text, cells[i].data, cells[i].size);
        cells[i].size++;
        picked[found++] = (uint32_t)i;
    }
    anchor(cells, picked, found, text->data);
    return PQ_OK;
}

static pq_status quote_csv(pq_workspace *work, pq_cell *cells, size_t count, pq_error *err)
{
    if (work->options.null_text) {
        pq_bytes null_text = pq_bytes_of(work->options.null_text);
        for (size_t i = 0; i < count; i++)
            cells[i].quoted = pq_bytes_equal(pq_cell_bytes(&cells[i]), null_text);
    }
    pq_specials specials = {.bytes = {(uint8_t)work->options.delimiter, '"', '\r', '\n'}};
    uint32_t *picked = pq_workspace_array(work, count, sizeof *picked);
    size_t found = work->search->pick(&specials, cells, count, picked), with_quotes = 0;
    for (size_t i = 0; i < found; i++) {
        pq_cell *cell = &cells[picked[i]];
        cell->quoted = 1;
        if (memchr(cell->data, '"', cell->size))
            picked[with_quotes++] = picked[i];
    }
    return escape_picked(work, &csv_escaping, cells, picked, with_quotes, err);
}

static bool guards(const pq_workspace *work, pq_target target)
{
    return work->options.spreadsheet && (target == PQ_TO_CSV || target == PQ_TO_TSV);
}

pq_status pq_cells_finish(pq_workspace *work, pq_target target, bool numeric, pq_cell *cells,
                          size_t count, pq_error *err)
{
    if (guards(work, target))
        PQ_TRY(guard_formulas(work, numeric, cells, count, err));
    if (target == PQ_TO_CSV)
        return quote_csv(work, cells, count, err);
    if (target == PQ_TO_TSV || target == PQ_TO_LINES)
        return pq_cells_escape(work, &tsv_escaping, cells, count, err);
    if (target != PQ_TO_JSON)
        return PQ_OK;
    PQ_UNROLLED
    for (size_t i = 0; i < count; i++)
        cells[i].quoted = 1;
    return pq_cells_escape(work, &pq_json_escaping, cells, count, err);
}

bool pq_finish_affects_kernels(const pq_workspace *work, pq_target target)
{
    bool usual = !work->options.null_text && strchr(",;|\t ", work->options.delimiter);
    return guards(work, target) || (target == PQ_TO_CSV && !usual);
}
