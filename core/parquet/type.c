#include "parquet/type.h"

static const char *const KIND_NAMES[] = {
    [PQ_KIND_BOOLEAN] = "boolean",     [PQ_KIND_INT] = "int",
    [PQ_KIND_UINT] = "uint",           [PQ_KIND_FLOAT16] = "float16",
    [PQ_KIND_FLOAT] = "float",         [PQ_KIND_DOUBLE] = "double",
    [PQ_KIND_DECIMAL] = "decimal",     [PQ_KIND_DATE] = "date",
    [PQ_KIND_TIME] = "time",           [PQ_KIND_TIMESTAMP] = "timestamp",
    [PQ_KIND_INT96] = "int96",         [PQ_KIND_STRING] = "string",
    [PQ_KIND_ENUM] = "enum",           [PQ_KIND_JSON] = "json",
    [PQ_KIND_BSON] = "bson",           [PQ_KIND_BINARY] = "binary",
    [PQ_KIND_FIXED] = "fixed",         [PQ_KIND_UUID] = "uuid",
    [PQ_KIND_INTERVAL] = "interval",   [PQ_KIND_GEOMETRY] = "geometry",
    [PQ_KIND_GEOGRAPHY] = "geography", [PQ_KIND_NULL] = "null",
};

void pq_type_describe(const pq_type *type, pq_buffer *out)
{
    pq_buffer_add_text(out, KIND_NAMES[type->kind]);
    switch (type->kind) {
    case PQ_KIND_INT:
    case PQ_KIND_UINT: pq_buffer_printf(out, "%u", type->bits); break;
    case PQ_KIND_DECIMAL: pq_buffer_printf(out, "(%d,%d)", type->precision, type->scale); break;
    case PQ_KIND_FIXED: pq_buffer_printf(out, "(%u)", type->width); break;
    case PQ_KIND_TIME:
    case PQ_KIND_TIMESTAMP:
        pq_buffer_printf(out, "(%cs%s)", "mun"[type->digits / 3 - 1], type -> utc ? ",utc" : "");
        break;
    default: break;
    }
}

const char *pq_physical_name(pq_physical physical)
{
    static const char *const NAMES[] = {"BOOLEAN", "INT32",  "INT64",      "INT96",
                                        "FLOAT",   "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"};
    return (unsigned)physical < PQ_COUNT(NAMES) ? NAMES[physical] : "unknown";
}

bool pq_type_equal(const pq_type *a, const pq_type *b)
{
    if (a->physical != b->physical || a->kind != b->kind || a->width != b->width)
        return false;
    switch (a->kind) {
    case PQ_KIND_INT:
    case PQ_KIND_UINT: return a->bits == b->bits;
    case PQ_KIND_DECIMAL: return a->precision == b->precision && a->scale == b->scale;
    case PQ_KIND_TIME:
    case PQ_KIND_TIMESTAMP: return a->digits == b->digits && a->utc == b->utc;
    case PQ_KIND_GEOMETRY: return pq_bytes_equal(a->crs, b->crs);
    case PQ_KIND_GEOGRAPHY:
        return pq_bytes_equal(a->crs, b->crs) &&
               PQ_MAX(a->edge_algorithm, 0) == PQ_MAX(b->edge_algorithm, 0);
    default: return true;
    }
}
