/* Where bytes come from: a local path, http(s)://, s3://, gs://, az://, hf:// or a catalog.
 *
 * A store is a tree of entries under the SOURCE that opened it. A path is relative to that root,
 * with no slash at either end; the root's own is "", whether it is a file or a directory. Every
 * call here is safe for any thread, and may block until it is cancelled. */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "base/runtime.h"
#include "store/auth/credential.h"
#include "store/disk_cache.h"

enum { PQ_USUAL_TIMEOUT_SECONDS = 60 };

/* A zero or NULL means the default. The strings are borrowed for the life of the store. */
typedef struct {
    const char *header_file, *ca_file;
    const char *endpoint, *region, *profile;
    const char *warehouse, *catalog_prefix;
    bool no_sign_request;
    unsigned timeout_seconds;
    pq_disk_cache *disk_cache; /* borrowed; NULL for none */
    const char *mountpoint;    /* an existing directory that a local store must never enter */
    bool public_only;          /* a local store refuses what not every user may read */
    bool share_machine_role;   /* a remote one may use it even so: see auth/machine.h */

    /* From a catalog, for a bucket, in place of the user's own. Its context outlives the store. */
    pq_credential_loader vended;
} pq_store_options;

typedef struct {
    uint64_t high, low;
} pq_version;

pq_version pq_version_of(pq_bytes identity); /* its hash */

static inline bool pq_version_equal(pq_version a, pq_version b)
{
    return a.high == b.high && a.low == b.low;
}

typedef struct {
    bool is_directory;
    uint64_t size;
    struct timespec mtime;
    pq_version version; /* a hash of what tells this file, and its contents, from any other */

    /* These are zero but in a local store. */
    struct timespec ctime;
    uint64_t inode; /* a hash of it and its device */
} pq_stat;

static inline bool pq_time_equal(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static inline bool pq_time_is_after(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static inline struct timespec pq_time_later(struct timespec a, struct timespec b)
{
    return pq_time_is_after(a, b) ? a : b;
}

typedef struct {
    const char *name; /* never empty, "." or "..", and with no slash */
    pq_stat stat;
    bool partial;   /* the listing gave too little for a version: stat the path before opening it */
    bool is_broken; /* a link that dangles or loops; it is partial */
    bool is_prefix; /* a directory of a bucket, which may prove to have no keys */

    /* Of a local entry; zero for any other. */
    unsigned links;            /* 1 for a link, 2 for a link to a link, and so on */
    pq_version real_path_hash; /* of its path with every link resolved; unset if it is partial */
} pq_entry;

/* Shared and frozen; sorted by strcmp. Links are followed. */
typedef struct {
    size_t count;
    pq_entry *entries;
    struct timespec ctime; /* of the directory; zero but in a local store */
    pq_version version;    /* likewise */
    bool has_sure_ctime;   /* false on a network or FUSE, where entries can change without it */
    const char *omission;  /* NULL, or a message on a name that has no entry */
    pq_arena arena;
} pq_listing;

typedef struct pq_store pq_store;

/* One version of one file. Shared. A local one holds a descriptor, so do not keep it idle. */
typedef struct pq_object pq_object;

typedef struct {
    uint64_t offset, size;
    uint8_t *into; /* unused when fetching ahead */
} pq_range;

/* What can be told of a SOURCE before it is opened. The name is fit for anyone to see: a path is
 * absolute, and a URL has no password and no query. */
bool pq_source_is_remote(const char *source);
PQ_FRESH char *pq_source_public_name(const char *source);

/* Refuses a bucket's URL that ends in a signature, which no message may then quote. */
PQ_CHECKED pq_status pq_source_check(const char *source, pq_error *err);

/* Gives the directory `levels` above a SOURCE, as a SOURCE, and sets `*below` to the path from
 * there. Both are to free. NULL if there is no such directory, or if SOURCE is a glob. */
char *pq_source_climb(const char *source, unsigned levels, char **below);
char *pq_source_climb_literally(const char *source, unsigned levels, char **below); /* no glob */

/* A SOURCE that has a wildcard in its path, and does not exist as it is written, is a glob. The
 * store's root is then the directory in front of the first wildcard. */
PQ_CHECKED pq_status pq_store_open(pq_runtime *runtime, const char *source,
                                   const pq_store_options *options, const pq_cancel *cancel,
                                   pq_store **out, pq_error *err);
void pq_store_close(pq_store *store); /* after its objects are released; accepts NULL */

typedef struct {
    char *pattern;    /* below the root */
    char *partitions; /* the key=value directories in which the root's path ends, or empty */
} pq_source_glob;

const pq_source_glob *pq_store_glob(const pq_store *store); /* NULL unless SOURCE is one */

/* How to read from a store, and what it can tell. Ask this, and not what kind of store it is. */
enum { PQ_MOST_FILES_AT_ONCE = 16, PQ_MOST_GROUPS_AT_ONCE = 64 };
typedef struct {
    bool round_trips;          /* a read waits for one, unless its bytes were fetched ahead */
    uint64_t tail_bytes;       /* of a file's end, to read in the hope that they hold the footer */
    size_t files_at_once;      /* whose footers are read together */
    size_t groups_at_once;     /* whose indexes and filters are read together */
    unsigned reads_per_thread; /* that must be under way to keep a thread decoding */
    unsigned ttl_seconds;      /* for which a stat or a listing is believed, by default */
    pq_pool *pool;             /* the threads on which to scan it */

    bool is_metered;          /* its bytes are dear, so -o max_measure limits them */
    bool uses_credentials;    /* so a denial may mean that they have lapsed */
    bool has_real_paths;      /* and links: each entry lies somewhere in this file system */
    bool has_directory_times; /* a directory's mtime follows its entries */
    bool has_exact_listings;  /* they hide no entry, and name only what existed just then */
    bool may_hide_names; /* a file may be there though its directory has no listing, or omits it */
    bool is_catalog;     /* it says which directories are tables: see catalog/catalog.h */
} pq_io_profile;

pq_io_profile pq_store_io(const pq_store *store);
pq_disk_cache *pq_store_disk_cache(const pq_store *store); /* of its options */

/* Of all reads so far, cached or not. Each is also spent from its token's `bytes_left`. */
uint64_t pq_store_bytes_asked(const pq_store *store);

/* What to call a path in messages: the SOURCE and the path, with no credentials or signature. */
PQ_FRESH char *pq_store_describe(const pq_store *store, const char *path);
PQ_FRESH char *pq_store_address(const pq_store *store);         /* the root, with any account */
PQ_FRESH char *pq_store_describe_source(const pq_store *store); /* with a glob's pattern */

/* Puts that name before the message of an error that is set, and gives its status. */
static inline pq_status pq_store_blame(const pq_store *store, const char *path, pq_error *err)
{
    PQ_AUTO_FREE char *name = pq_store_describe(store, path);
    return pq_fail_at(err, "%s", name);
}

/* These two ask the source every time; the caller decides how long an answer is good. */
PQ_CHECKED pq_status pq_store_stat(pq_store *store, const char *path, const pq_cancel *cancel,
                                   pq_stat *out, pq_error *err);
PQ_CHECKED pq_status pq_store_list(pq_store *store, const char *path, const pq_cancel *cancel,
                                   pq_listing **out, pq_error *err);

/* Asks again for the remote files beneath `directory` that were denied, and gives how many of those
 * denials have ever been lifted. That changes no file's version. */
uint64_t pq_store_review_denials(pq_store *store, const char *directory, const pq_cancel *cancel);

/* Lists the directory `levels` above the root, to tell whether the root lies inside a table of
 * another format. PQ_NOT_FOUND past the top of the file system, bucket, repository or site. */
PQ_CHECKED pq_status pq_store_list_above(pq_store *store, unsigned levels, const char *path,
                                         const pq_cancel *cancel, pq_listing **out, pq_error *err);

/* The same, in a store with real paths, above where `from` really lies once its links are followed.
 */
PQ_CHECKED pq_status pq_store_list_above_target(pq_store *store, const char *from, unsigned levels,
                                                const char *path, const pq_cancel *cancel,
                                                pq_listing **out, pq_error *err);

/* In a store with real paths, the absolute path of an entry with every link resolved, to free. */
PQ_CHECKED pq_status pq_store_real_path(pq_store *store, const char *path, char **out,
                                        pq_error *err);

/* In a store with real paths, a stat in one system call, which follows no link at the path's end.
 * Only for a path whose directory has just been found by a stat, since nothing here keeps it out of
 * the mount point. False on any failure. */
bool pq_store_restat(const pq_store *store, const char *path, pq_stat *out);

/* Opens the version that `stat` describes. It makes no request. */
PQ_CHECKED pq_status pq_object_open(pq_store *store, const char *path, const pq_stat *stat,
                                    pq_object **out, pq_error *err);

/* Keeps the version that `stat` describes readable through a chmod, ln or mv, for as long as the
 * shared object in `*out` lives. That is NULL if the file cannot be held, or is remote and needs no
 * holding. It fails as pq_object_open() does. */
PQ_CHECKED pq_status pq_store_hold(pq_store *store, const char *path, const pq_stat *stat,
                                   void **out, pq_error *err);
enum { PQ_MOST_HOLDS = 1024 }; /* in one store at once */

/* Fills every range, or fails: with PQ_STALE if the file has changed, so versions never mix. The
 * ranges lie within the file. A remote store merges neighbours and fetches the rest at once. */
PQ_CHECKED pq_status pq_object_read(pq_object *object, const pq_range *ranges, size_t count,
                                    const pq_cancel *cancel, pq_error *err);

/* Says that these ranges will soon be read, most urgent first, perhaps in many small pieces. It
 * never blocks. A remote store starts on the parts that it lacks, as memory allows, and abandons
 * them when the object is released; a local one does nothing. */
void pq_object_prefetch(pq_object *object, const pq_range *ranges, size_t count);

/* The same, but ranges up to PQ_CLOSE_BYTES apart are fetched together, with the gaps between them.
 * It is for a caller that needs so many ranges that round trips cost more than bytes. */
void pq_object_prefetch_close(pq_object *object, const pq_range *ranges, size_t count);
#define PQ_CLOSE_BYTES (64 * PQ_KIB)

/* Says that a range will not be read after all, so that it need not wait in memory. */
void pq_object_forgo(pq_object *object, pq_range range);

/* The tail of a remote file. A stat fetches the same bytes. */
#define PQ_TAIL_BYTES (64 * PQ_KIB)
