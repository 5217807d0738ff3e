/* parquet.thrift's FileMetaData as data, so that one function can show all of a footer. */
#pragma once

#include "parquet/thrift.h"

enum { PQ_IDL_MAX_MEMBERS = 20 };

/* The flags of a member. */
enum {
    PQ_IDL_LIST = 1 << 0,
    PQ_IDL_FLAT = 1 << 1,      /* it is short enough for one line */
    PQ_IDL_HEX = 1 << 2,       /* bytes that are not text */
    PQ_IDL_VALUE = 1 << 3,     /* bytes that are a value of the chunk's type */
    PQ_IDL_PER_LEAF = 1 << 4,  /* a list with an item for each leaf */
    PQ_IDL_DECRYPTED = 1 << 5, /* a chunk's metadata, which may be encrypted apart */
};

/* A struct is an array of these in the order to show them, ended by one with no name. */
typedef struct pq_idl_member {
    int id;
    const char *name;
    pq_wire wire; /* its items', if it is a list */
    unsigned flags;
    const struct pq_idl_member *members;  /* of a struct */
    const char *(*enum_name)(int number); /* "unknown" for a number that has none */
} pq_idl_member;

extern const pq_idl_member pq_idl_file_metadata[];
