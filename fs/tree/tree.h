/* The namespace: a source as directories and generated files. It knows nothing of FUSE; the mount,
 * the commands and the tests are its three callers.
 *
 * Everything is safe for any thread. A call that takes a token may block, on decoding or on the
 * network; the others never do. Errors are not logged here, but hints are. */
#pragma once

#include "textfile/textfile.h"
#include "writer/writer.h"

/* Its strings are borrowed for the life of the tree. */
typedef struct {
    pq_store_options store;
    pq_text_options text;
    pq_dataset_options dataset;
    pq_writer_options writer;
    bool external_paths; /* in the logs of tables are followed */
    double ttl_seconds;  /* negative for the default: 1 locally, 60 remotely */
    bool shows_mtimes;   /* so they must rise with each change, which takes a record */
} pq_tree_options;

typedef struct pq_tree pq_tree;
typedef struct pq_handle pq_handle;

/* Shared, and light: the kernel may hold a great many. A file's bytes never change, so each version
 * of a source has its own nodes. While a node is held, looking it up again gives that same node
 * for as long as it is current. Only `volatile_bytes` files and directories outlive a change: a
 * directory always shows the current version, so that a shell can sit in one. */
typedef struct pq_node pq_node;

typedef struct {
    bool is_directory;
    bool size_known;     /* once true, it stays so, and the size stays the same */
    bool volatile_bytes; /* a snapshot taken at each open: only the handle knows its size */
    bool is_cell;
    bool is_row_text, is_jsonl; /* rows as text of any format; and as JSON lines */
    uint64_t size;
    uint64_t serial; /* for st_ino: a hash of its path */
    struct timespec mtime, ctime;
    double valid_seconds; /* how much longer its name is sure to mean this node */
    unsigned depth;       /* 0 for the root */
} pq_node_info;

/* Fails if SOURCE is missing, or is a file that cannot be opened as Parquet. */
PQ_CHECKED pq_status pq_tree_open(pq_runtime *runtime, const char *source,
                                  const pq_tree_options *options, const pq_cancel *cancel,
                                  pq_tree **out, pq_error *err);
void pq_tree_close(pq_tree *tree);      /* after its nodes and handles; accepts NULL */
void pq_tree_rest(pq_tree *tree);       /* stops reading ahead for files that nobody has open */
pq_node *pq_tree_root(pq_tree *tree);   /* a reference */
pq_store *pq_tree_store(pq_tree *tree); /* borrowed */

/* PQ_NOT_FOUND if there is no such child. The data files of a bad query resolve, and fail to open
 * with PQ_INVALID and the reason. */
PQ_CHECKED pq_status pq_node_lookup(pq_node *parent, const char *name, const pq_cancel *cancel,
                                    pq_node **out, pq_error *err);

/* Looks up each component of `path` from the root, with ".", ".." and extra slashes as usual. A
 * path that leads on through a bad query or an unreadable file fails with the reason. */
PQ_CHECKED pq_status pq_tree_resolve(pq_tree *tree, const char *path, const pq_cancel *cancel,
                                     pq_node **out, pq_error *err);

/* A directory that is open for listing. Shared. It shows one version of the source throughout, and
 * its memory does not grow with the number of row groups or cells. */
typedef struct pq_dir pq_dir;

typedef bool pq_node_ask(void *context);

/* A directory with a fault lists only error.txt, unless `is_for_glob`, which is asked only then and
 * may be NULL, says yes. It then lists what a sound one would as well, so that a pattern finds a
 * file that fails, and does not pass over its rows. */
PQ_CHECKED pq_status pq_dir_open(pq_node *directory, pq_node_ask *is_for_glob, void *context,
                                 const pq_cancel *cancel, pq_dir **out, pq_error *err);

typedef struct {
    const char *name;
    bool is_directory;
    uint64_t serial;
    uint64_t next; /* the cookie from which to go on after it */
} pq_dir_entry;

typedef bool pq_dir_visit(void *context, const pq_dir_entry *entry); /* false to stop */

/* Visits entries from a cookie on; the first's is 0. It may stop after any entry, so it visits none
 * only at the end. It waits or fails only if the second function says that it may. */
PQ_CHECKED pq_status pq_dir_read(const pq_dir *dir, uint64_t cookie, pq_dir_visit *visit,
                                 void *context, const pq_cancel *cancel, pq_error *err);
bool pq_dir_may_wait(const pq_dir *dir);

typedef void pq_node_visit(void *context, const char *name, bool is_directory, uint64_t serial);

/* Opens a directory and reads it to the end. */
PQ_CHECKED pq_status pq_node_list(pq_node *directory, pq_node_ask *is_for_glob,
                                  pq_node_visit *visit, void *context, const pq_cancel *cancel,
                                  pq_error *err);

/* What is known of a node now. */
pq_node_info pq_node_peek(pq_node *node);

/* How much a caller has to learn of a file's size. */
typedef enum {
    PQ_NEED_NOTHING,   /* what is cheap: footers alone make the file, or the source is small */
    PQ_NEED_EMPTINESS, /* and whether it is empty: a size that stays unknown is not 0 */
    PQ_NEED_SIZE,
} pq_size_need;

/* Finds out what is needed, for pq_node_peek() to give. With PQ_NEED_NOTHING a size that cannot be
 * found stays unknown, and this fails only if it is cancelled. Otherwise it fails as an open would,
 * and with PQ_TOO_BIG past -o max_measure. */
PQ_CHECKED pq_status pq_node_stat(pq_node *node, pq_size_need need, const pq_cancel *cancel,
                                  pq_error *err);

/* For a folder that is a table with a log, its node as that table. Otherwise NULL. */
PQ_CHECKED pq_status pq_node_as_table(pq_node *node, const pq_cancel *cancel, pq_node **out,
                                      pq_error *err);

/* The view that a data directory stands for; PQ_INVALID for any other node. */
PQ_CHECKED pq_status pq_node_view(pq_node *node, const pq_cancel *cancel, pq_view **out,
                                  pq_error *err);

/* The dataset that a node is or lies in. NULL outside one, and where there is only a fault. */
PQ_CHECKED pq_status pq_node_dataset(pq_node *node, const pq_cancel *cancel, pq_table **out,
                                     pq_error *err);

/* Logs what was probably meant by a value of the node's view that no row has. Opening and reading a
 * file does this itself. The search for such a row is in proportion to all that was read since
 * pq_store_bytes_asked() gave `mark`. */
void pq_node_log_hints(pq_node *node, uint64_t mark, const pq_cancel *cancel);

/* With `measure`, the size is known when this returns, or it fails: with PQ_TOO_BIG past
 * -o max_measure. Without, rows are not decoded until they are read. */
PQ_CHECKED pq_status pq_node_open(pq_node *file, bool measure, const pq_cancel *cancel,
                                  pq_handle **out, pq_error *err);
void pq_handle_close(pq_handle *handle);                /* when no read is running; accepts NULL */
bool pq_handle_size(pq_handle *handle, uint64_t *size); /* false until it is known */

/* As pq_stream_read() and pq_stream_try_read(), for any file. */
PQ_CHECKED pq_status pq_handle_read(pq_handle *handle, uint64_t offset, size_t size, bool eager,
                                    const pq_cancel *cancel, pq_loan *out, pq_error *err);
bool pq_handle_try_read(pq_handle *handle, uint64_t offset, size_t size, bool eager, pq_loan *out);
