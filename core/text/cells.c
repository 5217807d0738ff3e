#include "text/cells.h"

#include "text/decimal.h"
#include "text/json_scan.h"
#include "text/kernel.h"
#include "text/wkt.h"

static const uint8_t null_text[4 + PQ_SLACK] = "null";
const pq_cell pq_null_cell = {null_text, 4, 0};

static const struct {
    pq_kernel *kernel, *kernel_of_int64;
    bool bare; /* in JSON, it is not a string */
} kinds[PQ_KIND_NULL + 1] = {
    [PQ_KIND_BOOLEAN] = {pq_render_boolean, NULL, true},
    [PQ_KIND_INT] = {pq_render_int32, pq_render_int64, true},
    [PQ_KIND_UINT] = {pq_render_uint32, pq_render_uint64, true},
    [PQ_KIND_FLOAT16] = {pq_render_float16, NULL, true},
    [PQ_KIND_FLOAT] = {pq_render_float, NULL, true},
    [PQ_KIND_DOUBLE] = {pq_render_double, NULL, true},
    [PQ_KIND_DECIMAL] = {pq_render_decimal32, pq_render_decimal64, true},
    [PQ_KIND_DATE] = {pq_render_date, NULL, false},
    [PQ_KIND_TIME] = {pq_render_time32, pq_render_time64, false},
    [PQ_KIND_TIMESTAMP] = {NULL, pq_render_timestamp, false},
    [PQ_KIND_INT96] = {pq_render_int96, NULL, false},
    [PQ_KIND_UUID] = {pq_render_uuid, NULL, false},
    [PQ_KIND_INTERVAL] = {pq_render_interval, NULL, false},
    [PQ_KIND_DURATION] = {NULL, pq_render_duration, false},
    [PQ_KIND_PERIOD] = {NULL, pq_render_period, false},
    [PQ_KIND_INT128] = {NULL, NULL, true},
    [PQ_KIND_UINT128] = {NULL, NULL, true},
};

/* A period that has no text of its own is shown as an integer. */
static pq_kind shown_kind(const pq_type *type)
{
    return type->kind == PQ_KIND_PERIOD && !type->period_unit ? PQ_KIND_INT : type->kind;
}

/* Points cells at the consecutive parts of `text` that their sizes give. */
static void point_into_text(pq_cell *cells, size_t count, const uint8_t *text)
{
    for (size_t i = 0; i < count; i++) {
        cells[i].data = text;
        text += cells[i].size;
    }
}

pq_cells_total pq_cells_sum(const pq_cell *cells, size_t count)
{
    /* `size` and `quoted` are loaded as one word, so that one addition sums both. */
    _Static_assert(offsetof(pq_cell, quoted) == offsetof(pq_cell, size) + 4, "they are one word");
    uint64_t sum = 0, any = 0, quoted = 0;
    PQ_UNROLLED
    for (size_t i = 0; i < count; i++) {
        uint64_t both = pq_load64((const uint8_t *)&cells[i] + offsetof(pq_cell, size));
        sum += both;
        any |= both;
        quoted += both >> 32;
    }
    return (pq_cells_total){sum - (quoted << 32) + 2 * quoted, any};
}

/* NULL if the run's text can be long. It may change the run's values to ones that suit a kernel. */
static pq_kernel *choose_kernel(pq_workspace *work, pq_values_run *run)
{
    const pq_type *type = run->type;
    if (type->kind == PQ_KIND_DECIMAL && (type->scale < 0 || type->scale > PQ_KERNEL_SCALE))
        return NULL;
    if (type->physical == PQ_INT64)
        return kinds[shown_kind(type)].kernel_of_int64;
    if (pq_type_is_bool8(type))
        return pq_render_bool8;
    if (type->kind != PQ_KIND_DECIMAL || type->physical == PQ_INT32)
        return kinds[type->kind].kernel;
    int64_t *narrow = pq_workspace_array(work, run->count, sizeof *narrow);
    if (!pq_decimals_narrow(type, run->values, run->count, narrow))
        return NULL;
    run->values = narrow;
    return pq_render_decimal64;
}

static pq_cell_style style_for(const pq_type *type, pq_target target)
{
    return (pq_cell_style){
        .json = target == PQ_TO_JSON,
        .quoted = target == PQ_TO_JSON && !kinds[shown_kind(type)].bare,
        .utc = type->utc,
        .julian = type->julian,
        .period_unit = type->period_unit,
        .digits = type->kind == PQ_KIND_DECIMAL ? (unsigned)type->scale : type->digits,
        .mask = type->bits < 64 ? (UINT64_C(1) << type->bits) - 1 : UINT64_MAX,
    };
}

static void run_kernel(pq_workspace *work, pq_kernel *kernel, pq_values_run run, pq_target target,
                       bool sizes_only, pq_cell *cells)
{
    pq_cell_style style = style_for(run.type, target);
    size_t bytes = run.count * PQ_KERNEL_BYTES;
    /* Room for the worst case would be many times the text of a huge list. */
    if (sizes_only || bytes > PQ_MIB)
        pq_kernel_best(kernel)(style, run.values, run.count, NULL, cells);
    if (sizes_only)
        return;
    if (bytes > PQ_MIB)
        bytes = pq_cells_sum(cells, run.count).bytes;
    else
        kernel = pq_kernel_best(kernel);
    kernel(style, run.values, run.count, pq_workspace_array(work, bytes, 1), cells);
}

static pq_status write_hex(const pq_workspace *work, pq_bytes value, pq_buffer *out, pq_error *err)
{
    PQ_TRY(pq_workspace_allow(work, out->size + 2 * value.size, err));
    uint8_t *at = pq_buffer_extend(out, 2 * value.size);
    for (size_t i = 0; i < value.size; i++)
        at = pq_put_hex(at, value.data[i]);
    return PQ_OK;
}

/* Metadata may call a column geometry that is not, and must never keep it from being read. */
static pq_status write_geometry(const pq_workspace *work, const pq_type *type, pq_bytes value,
                                pq_buffer *out, pq_error *err)
{
    size_t start = out->size;
    pq_status status = pq_wkt_write(work, value, out, err);
    if (status != PQ_CORRUPT || !type->meant)
        return status;
    out->size = start;
    return work->options.binary_hex ? write_hex(work, value, out, err)
                                    : pq_escape(work, &pq_binary_escaping, value, out, err);
}

static pq_status write_long(const pq_workspace *work, const pq_type *type, pq_bytes value,
                            pq_buffer *out, pq_error *err)
{
    if (pq_type_is_geometry(type))
        return write_geometry(work, type, value, out, err);
    if (pq_type_is_int128(type))
        return pq_decimal_write_little(value, type->kind == PQ_KIND_INT128, 0, out, err);
    if (type->kind != PQ_KIND_DECIMAL)
        return write_hex(work, value, out, err);
    if (type->physical == PQ_INT32 || type->physical == PQ_INT64)
        return pq_decimal_write_little(value, true, type->scale, out, err);
    return pq_decimal_write(value, type->scale, out, err);
}

static pq_status render_long(pq_workspace *work, pq_values_run run, pq_cell *cells, pq_error *err)
{
    pq_buffer *text = pq_workspace_buffer(work);
    for (size_t i = 0; i < run.count; i++) {
        size_t start = text->size;
        PQ_TRY(write_long(work, run.type, pq_values_at(run.type, run.values, i), text, err));
        PQ_TRY(pq_workspace_allow(work, text->size, err));
        cells[i] = (pq_cell){.size = (uint32_t)(text->size - start)};
    }
    point_into_text(cells, run.count, text->data);
    return PQ_OK;
}

/* Gives their size in all. A byte array is under 2 GiB. */
static uint64_t point_at_values(pq_values_run run, pq_cell *cells)
{
    const pq_bytes *values = run.values;
    uint64_t bytes = 0;
    PQ_UNROLLED
    for (size_t i = 0; i < run.count; i++) {
        bytes += values[i].size;
        cells[i] = (pq_cell){values[i].data, (uint32_t)values[i].size, 0};
    }
    return bytes;
}

static pq_status render_text(pq_workspace *work, pq_values_run run, pq_cell *cells, pq_error *err)
{
    pq_kind kind = run.type->kind;
    bool string = pq_type_is_text(run.type);
    bool escaped = (kind == PQ_KIND_BINARY || kind == PQ_KIND_BSON) && !work->options.binary_hex;
    if (!string && !escaped)
        return render_long(work, run, cells, err);
    /* A dictionary can repeat one huge value, so refuse before searching them all. */
    PQ_TRY(pq_workspace_allow(work, point_at_values(run, cells), err));
    return string ? PQ_OK : pq_cells_escape(work, &pq_binary_escaping, cells, run.count, err);
}

/* Takes the quotes and escapes from a JSON string. */
static void unquote(pq_workspace *work, pq_cell *cell, pq_buffer *scratch)
{
    pq_bytes text = pq_json_unquote(pq_cell_bytes(cell), scratch);
    if (text.data == scratch->data)
        text.data = memcpy(pq_workspace_array(work, text.size, 1), text.data, text.size);
    *cell = (pq_cell){text.data, (uint32_t)text.size, 0};
}

/* Strings and the rest are finished apart, since a minus sign starts a number only in the rest. */
static pq_status render_members(pq_workspace *work, pq_values_run run, pq_target target,
                                pq_cell *cells, pq_error *err)
{
    PQ_TRY(pq_workspace_allow(work, point_at_values(run, cells), err));
    PQ_AUTO_BUFFER pq_buffer scratch = {0};
    for (size_t first = 0, end = 0; target != PQ_TO_JSON && first < run.count; first = end) {
        bool are_strings = pq_json_is_string(pq_cell_bytes(&cells[first]));
        for (; end < run.count && pq_json_is_string(pq_cell_bytes(&cells[end])) == are_strings;
             end++)
            if (are_strings)
                unquote(work, &cells[end], &scratch);
        PQ_TRY(pq_cells_finish(work, target, !are_strings, cells + first, end - first, err));
    }
    return PQ_OK;
}

pq_status pq_cells_render(pq_workspace *work, pq_values_run run, pq_target target, bool sizes_only,
                          pq_cell *cells, pq_error *err)
{
    if (target == PQ_TO_BYTES) {
        point_at_values(run, cells);
        return PQ_OK;
    }
    if (run.type->is_member)
        return render_members(work, run, target, cells, err);
    bool bare = kinds[shown_kind(run.type)].bare, finished = bare && target == PQ_TO_JSON;
    pq_kernel *kernel = choose_kernel(work, &run);
    if (kernel) {
        finished = !pq_finish_affects_kernels(work, target);
        run_kernel(work, kernel, run, target, sizes_only && finished, cells);
    } else {
        PQ_TRY(render_text(work, run, cells, err));
    }
    return finished ? PQ_OK : pq_cells_finish(work, target, bare, cells, run.count, err);
}

pq_status pq_cell_write(pq_workspace *work, const pq_type *type, pq_bytes value, pq_target target,
                        pq_buffer *out, pq_error *err)
{
    pq_workspace_entry **mark = work->unused;
    pq_values_run run = {type, type->physical == PQ_BYTE_ARRAY ? (const void *)&value : value.data,
                         1};
    pq_cell cell;
    PQ_TRY(pq_cells_render(work, run, target, false, &cell, err));
    pq_put_cell(pq_buffer_extend(out, pq_cell_size(&cell)), cell);
    pq_workspace_rewind(work, mark);
    return PQ_OK;
}
