/* Kernels: each renders an array of values of one type whose text is short. */
#pragma once

#include "parquet/type.h"
#include "text/cell.h"

enum { PQ_KERNEL_BYTES = 48 }; /* no value's text is longer */
enum { PQ_KERNEL_SCALE = 18 }; /* the greatest that the decimal kernels take */

/* What a kernel needs besides the values. It works on a copy, which stays in registers. */
typedef struct {
    bool json;   /* NaN and the infinities take quotes */
    bool quoted; /* every cell does */
    bool utc, julian;
    pq_period_unit period_unit;
    unsigned digits; /* after the point, of a time or a decimal */
    uint64_t mask;   /* of an unsigned integer */

    /* The last date written, since timestamps come in runs of one day. */
    int64_t day;
    uint64_t year_and_month, day_of_month;
} pq_cell_style;

/* `text` has room for them all, and slack. If it is NULL, cells get only sizes. */
typedef void pq_kernel(pq_cell_style style, const void *values, size_t count, uint8_t *text,
                       pq_cell *cells);

pq_kernel pq_render_boolean, pq_render_bool8, pq_render_int32, pq_render_int64, pq_render_uint32,
    pq_render_uint64, pq_render_decimal32, pq_render_decimal64, pq_render_uuid;
pq_kernel pq_render_float16, pq_render_float, pq_render_double;
pq_kernel pq_render_date, pq_render_time32, pq_render_time64, pq_render_timestamp, pq_render_int96,
    pq_render_interval, pq_render_duration, pq_render_period;

/* The twin of a kernel that is quickest on this processor, which may be the kernel itself. Its
 * cells may have gaps between them, so it needs all of its room. */
pq_kernel *pq_kernel_best(pq_kernel *plain);

/* Defines a kernel from `uint8_t *put(uint8_t *at, pq_cell_style *style, const uint8_t *value)`.
 *
 * To measure, it writes each value to an array that nothing reads. The compiler drops those stores
 * and all that feeds only them, so measuring is quick and yet cannot disagree with writing. */
#define PQ_DEFINE_KERNEL(name, put, width)                                                         \
    void name(pq_cell_style given, const void *values, size_t count, uint8_t *text,                \
              pq_cell *cells)                                                                      \
    {                                                                                              \
        pq_cell_style style = given;                                                               \
        const uint8_t *value = values;                                                             \
        for (size_t i = 0; !text && i < count; i++, value += (width)) {                            \
            uint8_t unread[PQ_KERNEL_BYTES + PQ_SLACK];                                            \
            cells[i] =                                                                             \
                (pq_cell){NULL, (uint32_t)(put(unread, &style, value) - unread), style.quoted};    \
        }                                                                                          \
        for (size_t i = 0; text && i < count; i++, value += (width)) {                             \
            uint8_t *end = put(text, &style, value);                                               \
            cells[i] = (pq_cell){text, (uint32_t)(end - text), style.quoted};                      \
            text = end;                                                                            \
        }                                                                                          \
    }
