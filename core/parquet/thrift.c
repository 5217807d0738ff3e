/* Opening a wide file is almost all skipping, since the footer's chunk entries are passed over and
 * not decoded. So the skipping functions keep the position in a register: each takes it and gives
 * it back, or gives NULL once it has recorded a fault. */
#include "parquet/thrift.h"

enum { MAX_DEPTH = 64, MAX_VARINT_BYTES = 10, WIRE_FALSE = 2, LONG_LIST = 15 };

static const uint8_t *stop(pq_thrift *t, const uint8_t *at, pq_status status, const char *fault)
{
    if (t->status == PQ_OK) {
        t->status = status;
        t->fault = fault;
        t->fault_offset = (size_t)(at - t->start);
    }
    t->at = t->end;
    return NULL;
}

static const uint8_t *run_out(pq_thrift *t)
{
    return stop(t, t->end, PQ_SHORT, "it ends in the middle of a value");
}

static void move_to(pq_thrift *t, const uint8_t *at)
{
    if (at)
        t->at = at;
}

pq_thrift pq_thrift_start(pq_bytes in)
{
    const uint8_t *start = in.data ? in.data : (const uint8_t *)"";
    return (pq_thrift){.start = start, .at = start, .end = start + in.size};
}

pq_status pq_thrift_check(const pq_thrift *t, const char *what, pq_error *err)
{
    if (t->status == PQ_OK)
        return PQ_OK;
    return pq_fail(err, t->status, "%s is damaged at its byte %zu: %s", what, t->fault_offset,
                   t->fault);
}

pq_status pq_thrift_check_whole(const pq_thrift *t, const char *what, pq_error *err)
{
    if (pq_thrift_check(t, what, err) == PQ_OK)
        return PQ_OK;
    err->status = PQ_CORRUPT;
    return PQ_CORRUPT;
}

static inline const uint8_t *take_varint(pq_thrift *t, const uint8_t *at, uint64_t *out)
{
    *out = 0;
    for (unsigned shift = 0; shift < 7 * MAX_VARINT_BYTES; shift += 7) {
        if (at == t->end)
            return run_out(t);
        *out |= (uint64_t)(*at & 0x7F) << shift;
        if (*at++ < 0x80)
            return at;
    }
    return stop(t, at, PQ_CORRUPT, "a number has more than 64 bits");
}

static inline const uint8_t *skip_varint(pq_thrift *t, const uint8_t *at)
{
    for (const uint8_t *end = t->end; at < end;)
        if (*at++ < 0x80)
            return at;
    return run_out(t);
}

static inline const uint8_t *skip_bytes(pq_thrift *t, const uint8_t *at, uint64_t size)
{
    return size <= (size_t)(t->end - at) ? at + size : run_out(t);
}

static inline const uint8_t *skip_binary(pq_thrift *t, const uint8_t *at)
{
    uint64_t size;
    at = take_varint(t, at, &size);
    return at ? skip_bytes(t, at, size) : NULL;
}

static inline const uint8_t *take_list(pq_thrift *t, const uint8_t *at, unsigned *item,
                                       uint64_t *count)
{
    if (at == t->end)
        return run_out(t);
    *item = *at & 15;
    *count = *at++ >> 4;
    if (*count == LONG_LIST)
        at = take_varint(t, at, count);
    if (at && *count > (size_t)(t->end - at))
        return stop(t, at, PQ_SHORT, "a list has more items than there are bytes left");
    return at;
}

static const uint8_t *skip_struct(pq_thrift *t, const uint8_t *at, unsigned depth);
static const uint8_t *skip_list(pq_thrift *t, const uint8_t *at, unsigned depth);
static const uint8_t *skip_rare(pq_thrift *t, const uint8_t *at, unsigned wire, unsigned depth);

/* Tests in order of frequency predict better here than a jump table does. */
static inline __attribute__((always_inline)) const uint8_t *
skip_value(pq_thrift *t, const uint8_t *at, unsigned wire, unsigned depth)
{
    if (wire >= PQ_WIRE_I16 && wire <= PQ_WIRE_I64)
        return skip_varint(t, at);
    if (wire == PQ_WIRE_BINARY)
        return skip_binary(t, at);
    if (depth == MAX_DEPTH)
        return stop(t, at, PQ_CORRUPT, "its values nest too deeply");
    if (wire == PQ_WIRE_STRUCT)
        return skip_struct(t, at, depth + 1);
    if (wire == PQ_WIRE_LIST)
        return skip_list(t, at, depth + 1);
    return skip_rare(t, at, wire, depth + 1);
}

static const uint8_t *skip_struct(pq_thrift *t, const uint8_t *at, unsigned depth)
{
    while (at) {
        if (at == t->end)
            return run_out(t);
        unsigned header = *at++, wire = header & 15;
        if (!header)
            return at;
        if (header < 16)
            at = skip_varint(t, at);
        if (at && wire != PQ_WIRE_BOOL && wire != WIRE_FALSE)
            at = skip_value(t, at, wire, depth);
    }
    return NULL;
}

static const uint8_t *skip_list(pq_thrift *t, const uint8_t *at, unsigned depth)
{
    unsigned item = 0;
    uint64_t count = 0;
    for (at = take_list(t, at, &item, &count); at && count; count--)
        at = skip_value(t, at, item, depth);
    return at;
}

static const uint8_t *skip_map(pq_thrift *t, const uint8_t *at, unsigned depth)
{
    uint64_t count;
    at = take_varint(t, at, &count);
    if (!at || !count)
        return at;
    if (at == t->end)
        return run_out(t);
    for (unsigned wires = *at++; at && count; count--) {
        at = skip_value(t, at, wires >> 4, depth);
        at = at ? skip_value(t, at, wires & 15, depth) : NULL;
    }
    return at;
}

static const uint8_t *skip_rare(pq_thrift *t, const uint8_t *at, unsigned wire, unsigned depth)
{
    switch (wire) {
    case PQ_WIRE_BOOL:
    case WIRE_FALSE:
    case PQ_WIRE_I8: return skip_bytes(t, at, 1);
    case PQ_WIRE_DOUBLE: return skip_bytes(t, at, 8);
    case PQ_WIRE_UUID: return skip_bytes(t, at, 16);
    case PQ_WIRE_SET: return skip_list(t, at, depth);
    case PQ_WIRE_MAP: return skip_map(t, at, depth);
    default: return stop(t, at, PQ_CORRUPT, "a value is of no Thrift type");
    }
}

void pq_thrift_skip_item(pq_thrift *t, pq_wire wire)
{
    move_to(t, skip_value(t, t->at, wire, 0));
}

void pq_thrift_skip(pq_thrift *t, const pq_thrift_field *field)
{
    if (field->wire != PQ_WIRE_BOOL)
        pq_thrift_skip_item(t, field->wire);
}

pq_bytes pq_thrift_struct_bytes(pq_thrift *t)
{
    const uint8_t *start = t->at;
    move_to(t, skip_struct(t, start, 0));
    return (pq_bytes){start, t->status == PQ_OK ? (size_t)(t->at - start) : 0};
}

static uint8_t take_byte(pq_thrift *t)
{
    if (t->at < t->end)
        return *t->at++;
    run_out(t);
    return 0;
}

bool pq_thrift_next(pq_thrift *t, pq_thrift_field *field)
{
    unsigned header = take_byte(t), wire = header & 15;
    if (!header)
        return false;
    int64_t id = header < 16 ? pq_thrift_int(t) : field->id + (int)(header >> 4);
    field->id = (int16_t)id;
    field->wire = wire == WIRE_FALSE ? PQ_WIRE_BOOL : (pq_wire)wire;
    field->key = field->id * 16 + (int)field->wire;
    field->truth = wire == PQ_WIRE_BOOL;
    return t->status == PQ_OK;
}

int64_t pq_thrift_int(pq_thrift *t)
{
    uint64_t value;
    move_to(t, take_varint(t, t->at, &value));
    return t->status == PQ_OK ? pq_unzigzag(value) : 0;
}

int32_t pq_thrift_i32(pq_thrift *t)
{
    int64_t value = pq_thrift_int(t);
    return value >= INT32_MIN && value <= INT32_MAX ? (int32_t)value : -1;
}

int pq_thrift_i8(pq_thrift *t)
{
    int byte = take_byte(t);
    return byte < 128 ? byte : byte - 256;
}

double pq_thrift_double(pq_thrift *t)
{
    double value = 0;
    const uint8_t *after = skip_bytes(t, t->at, sizeof value);
    if (after)
        memcpy(&value, t->at, sizeof value);
    move_to(t, after);
    return value;
}

/* Writers disagree on whether false is 0 or 2. */
bool pq_thrift_bool_item(pq_thrift *t)
{
    return take_byte(t) == 1;
}

pq_bytes pq_thrift_binary(pq_thrift *t)
{
    uint64_t size;
    const uint8_t *data = take_varint(t, t->at, &size);
    const uint8_t *after = data ? skip_bytes(t, data, size) : NULL;
    move_to(t, after);
    return after ? (pq_bytes){data, size} : (pq_bytes){t->end, 0};
}

static unsigned family_of(unsigned wire)
{
    if (wire == WIRE_FALSE)
        return PQ_WIRE_BOOL;
    return wire == PQ_WIRE_I16 || wire == PQ_WIRE_I32 ? PQ_WIRE_I64 : wire;
}

bool pq_thrift_list(pq_thrift *t, pq_wire item, size_t *count)
{
    unsigned stated = 0;
    uint64_t size = 0;
    const uint8_t *at = take_list(t, t->at, &stated, &size);
    /* fastparquet gives an empty list no item type. */
    bool suits = at && (!size || family_of(stated) == family_of(item));
    move_to(t, suits || !at ? at : skip_list(t, t->at, 0));
    *count = suits ? size : 0;
    return suits;
}

int pq_thrift_union(pq_thrift *t, pq_bytes *member)
{
    int id = 0;
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);) {
        if (id || f.wire != PQ_WIRE_STRUCT) {
            pq_thrift_skip(t, &f);
            continue;
        }
        id = f.id;
        pq_bytes bytes = pq_thrift_struct_bytes(t);
        if (member)
            *member = bytes;
    }
    return id;
}
