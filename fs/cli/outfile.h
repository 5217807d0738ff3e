/* A file that appears under its name whole, or not at all. */
#pragma once

#include "base/cancel.h"
#include "base/memory.h"

typedef struct {
    int fd;
    int directory;
    char *name;      /* in the directory */
    char *temporary; /* its name there meanwhile; NULL while it has none */
} pq_outfile;

#define PQ_OUTFILE_INIT ((pq_outfile){.fd = -1, .directory = -1})

/* If `path` is a link to a file, that file is the one to be replaced. Errors do not name `path`. */
PQ_CHECKED pq_status pq_outfile_open(pq_outfile *file, const char *path, pq_error *err);

/* Syncs the file and gives it its name. Without `replace`, the name must be free. */
PQ_CHECKED pq_status pq_outfile_publish(pq_outfile *file, bool replace, const pq_cancel *cancel,
                                        pq_error *err);

void pq_outfile_close(pq_outfile *file); /* one that was not published leaves nothing behind */
