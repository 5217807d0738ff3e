/* Thrift's compact protocol, read through a checked cursor.
 *
 * The first fault sticks: from then on every read gives zero and every loop ends, so a decoder
 * checks once, when it is done. It matches a field on its id and its wire type together, and skips
 * any other, because forks of the format have given known ids to fields of their own:
 *
 *     for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);)
 *         switch (f.key) {
 *         case PQ_KEY(1, I64): offset = pq_thrift_int(t); break;
 *         default: pq_thrift_skip(t, &f);
 *         }
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Numbered as on the wire, where 2 is a boolean too. */
typedef enum {
    PQ_WIRE_BOOL = 1,
    PQ_WIRE_I8 = 3,
    PQ_WIRE_I16,
    PQ_WIRE_I32,
    PQ_WIRE_I64,
    PQ_WIRE_DOUBLE,
    PQ_WIRE_BINARY,
    PQ_WIRE_LIST,
    PQ_WIRE_SET,
    PQ_WIRE_MAP,
    PQ_WIRE_STRUCT,
    PQ_WIRE_UUID,
} pq_wire;

typedef struct {
    const uint8_t *start, *at, *end;
    pq_status status; /* PQ_SHORT if more bytes could have helped */
    const char *fault;
    size_t fault_offset;
} pq_thrift;

typedef struct {
    int id;
    pq_wire wire;
    int key;    /* PQ_KEY of the two */
    bool truth; /* a boolean field's value, which its header holds */
} pq_thrift_field;

#define PQ_KEY(id, wire) ((id)*16 + PQ_WIRE_##wire)

pq_thrift pq_thrift_start(pq_bytes in);

/* Gives the cursor's status, and words its fault as one in `what`. */
PQ_CHECKED pq_status pq_thrift_check(const pq_thrift *t, const char *what, pq_error *err);

/* The same, where there are no more bytes to be had: PQ_SHORT becomes PQ_CORRUPT. */
PQ_CHECKED pq_status pq_thrift_check_whole(const pq_thrift *t, const char *what, pq_error *err);

/* Moves to a struct's next field, given the one before. False at its end. */
bool pq_thrift_next(pq_thrift *t, pq_thrift_field *field);

/* Each passes over a value: a field's, or that of a list's item. */
void pq_thrift_skip(pq_thrift *t, const pq_thrift_field *field);
void pq_thrift_skip_item(pq_thrift *t, pq_wire wire);
pq_bytes pq_thrift_struct_bytes(pq_thrift *t); /* and gives what it passed over */

int64_t pq_thrift_int(pq_thrift *t); /* of 16, 32 or 64 bits */
int32_t pq_thrift_i32(pq_thrift *t); /* -1 for one that does not fit */
int pq_thrift_i8(pq_thrift *t);
double pq_thrift_double(pq_thrift *t);
bool pq_thrift_bool_item(pq_thrift *t);
pq_bytes pq_thrift_binary(pq_thrift *t); /* has data even if it is empty */

/* Opens a list, whose count is no more than the bytes left. If its items are not of this type, it
 * skips them and gives false and a count of 0. Integers of any width pass for each other. */
bool pq_thrift_list(pq_thrift *t, pq_wire item, size_t *count);

/* Reads a union whose members are all structs, and gives the id of the one that is set, or 0. If
 * `member` is not NULL, it gets that struct's bytes. */
int pq_thrift_union(pq_thrift *t, pq_bytes *member);
