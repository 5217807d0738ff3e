/* A source opened as the commands open it, with small limits, so that a false claim is cheap. It
 * has the keys of the encrypted fixtures. */
#pragma once

#include "tree/tree.h"

/* To read whole. A few bytes can hold billions quite lawfully, and that is not a hang. */
enum { FUZZ_MOST_ROWS = 10000 };

typedef struct {
    pq_runtime *runtime;
    pq_tree *tree; /* NULL if the source was refused */
    pq_error err;
} fuzz_browser;

#define FUZZ_AUTO_BROWSER __attribute__((cleanup(fuzz_browser_close)))

fuzz_browser fuzz_browser_open(const char *source);
/* The same, but even small pages are read as large ones are. */
fuzz_browser fuzz_browser_open_in_pieces(const char *source, size_t piece_bytes);
void fuzz_browser_close(fuzz_browser *browser);

/* Lists a directory, or streams a file's first megabyte into `out`, which it first empties. False
 * if that failed, with words; `out` then holds what came before. */
bool fuzz_browse(fuzz_browser *browser, const char *path, pq_buffer *out);

/* Reads every kind of file that a table has, and that one of its columns has. Any number chooses a
 * column. False if any read failed. */
bool fuzz_browse_everything(fuzz_browser *browser, uint64_t choice);
