/* What the remote services share. A service lists directories, and turns a file's path into
 * the target of a request. The rest is plain HTTP. Private to core/store.
 *
 * A version's high half is pq_remote_validator_hash(), and every reply is checked against it. Its
 * low half tells the file from all others. */
#pragma once

#include "store/backend.h"
#include "store/fetch/fetcher.h"
#include "store/http/client.h"
#include "store/remote/canaries.h"
#include "store/remote/denials.h"

typedef struct pq_remote pq_remote;

typedef enum {
    PQ_VERSIONS_GUESSED,   /* validators may be weak or absent, so the tail is hashed too */
    PQ_VERSIONS_TAGGED,    /* a strong ETag is enough, and listings may give it */
    PQ_VERSIONS_IMMUTABLE, /* a target's contents never change */
} pq_versioning;

typedef struct {
    size_t size; /* of the service's own struct, which starts with a pq_remote */
    pq_versioning versioning;
    const char *version_header;  /* whose value is the tag, in place of the ETag; or NULL */
    const char *encoding_header; /* names the stored one, which a reply may undo; or NULL */
    bool lacks_suffix_ranges;    /* so none is tried */

    /* Sets the name first, and then `identity` and `http`. `close` is called even if it fails. */
    pq_status (*open)(pq_remote *remote, const char *source, const pq_store_options *options,
                      const pq_cancel *cancel, pq_error *err);
    void (*close)(pq_remote *remote);
    char *(*target)(const pq_remote *remote, const char *path); /* of a file, for pq_http_request */
    pq_status (*stat)(pq_remote *remote, const char *path, const pq_cancel *cancel, pq_stat *out,
                      pq_error *err);
    pq_status (*list)(pq_remote *remote, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err);

    /* Whether the root can be listed now. NULL if rights are never given by directory. */
    pq_status (*check_root)(pq_remote *remote, const pq_cancel *cancel, pq_error *err);

    /* For when access is denied; it may give NULL. If it is NULL, the credential advises. */
    const char *(*advice)(const pq_remote *remote);
} pq_service;

extern const pq_service pq_web_service, pq_s3_service, pq_gcs_service, pq_azure_service,
    pq_hub_service;

struct pq_remote {
    pq_store base;
    const pq_service *service;
    char *identity; /* of the root, the same in every mount */
    pq_http *http;
    pq_fetcher *fetcher;
    pq_disk_cache *disk;
    pq_canaries *canaries;
    pq_denials *denials;
    pq_cache *downloads;  /* of whole files, so that two readers share one */
    struct timespec time; /* for what has none of its own */
    struct timespec opened;
    atomic_bool has_suffix_ranges, ignores_ranges; /* as last seen */
    atomic_bool listed_tags_differ; /* from those of replies, so files are probed for a version */
};

uint64_t pq_remote_validator_hash(const pq_remote *remote, const pq_reply *reply);

/* `evidence` is whatever else tells versions apart, and may be empty. */
pq_stat pq_remote_file_stat(const pq_remote *remote, const char *path, uint64_t size,
                            uint64_t validator_hash, time_t mtime, pq_bytes evidence);
pq_stat pq_remote_directory_stat(const pq_remote *remote);

/* Asks for a file's tail, keeps it, and learns the rest from the reply. A redirect to the same name
 * with a slash after it means a directory. */
PQ_CHECKED pq_status pq_remote_probe(pq_remote *remote, const char *path, const pq_cancel *cancel,
                                     pq_stat *out, pq_error *err);

/* As pq_http_get(), for when only the head of the reply matters. */
PQ_CHECKED pq_status pq_remote_get_first_byte(pq_remote *remote, const char *path, bool once,
                                              const pq_cancel *cancel, pq_reply *reply,
                                              pq_error *err);

/* For a service with no real directories. Probes `path` as a file. If that finds nothing or an
 * empty file, and `check_prefix` succeeds, it is a directory. `check_prefix` gives PQ_NOT_FOUND if
 * no key is beneath the path. */
typedef pq_status pq_check_prefix(pq_remote *remote, const char *path, const pq_cancel *cancel,
                                  pq_error *err);
PQ_CHECKED pq_status pq_remote_probe_key(pq_remote *remote, const char *path,
                                         pq_check_prefix *check_prefix, const pq_cancel *cancel,
                                         pq_stat *out, pq_error *err);

/* Fetches a range for the fetcher, with a pq_remote as its context. */
pq_fetch pq_remote_fetch;

/* Fails if a successful reply is of another version than `stat`, or is not the stored bytes. */
PQ_CHECKED pq_status pq_remote_check_version(pq_remote *remote, const pq_stat *stat,
                                             const pq_reply *reply, pq_error *err);
PQ_CHECKED pq_status pq_remote_check_encoding(const pq_remote *remote, const pq_reply *reply,
                                              pq_error *err);
PQ_CHECKED pq_status pq_remote_check_range(const pq_reply *reply, pq_piece asked, pq_error *err);
pq_status pq_remote_fail_read(const pq_reply *refusal, pq_error *err);
pq_status pq_remote_fail_page(pq_error *err); /* a web page came in place of what was asked for */

/* For a server that ignores Range: reads from a whole copy in the disk cache, made if need be. */
PQ_CHECKED pq_status pq_remote_read_copy(pq_remote *remote, const char *path, const pq_stat *stat,
                                         pq_range range, const pq_cancel *cancel, pq_error *err);

/* Finds a size that such a server does not state, by making the copy. */
PQ_CHECKED pq_status pq_remote_measure_copy(pq_remote *remote, const char *path, pq_stat *stat,
                                            const pq_cancel *cancel, pq_error *err);

typedef enum { PQ_ASKED_FILE, PQ_ASKED_DIRECTORY, PQ_ASKED_ABOVE } pq_remote_subject;

/* Gives the status that callers should see for `status`, and adds advice to a denial. Every remote
 * call ends with this. */
PQ_CHECKED pq_status pq_remote_classify(pq_remote *remote, pq_remote_subject subject,
                                        const char *path, pq_status status, const pq_cancel *cancel,
                                        pq_error *err);

enum { PQ_MOST_LISTING_PAGES = 10000 };
#define PQ_SIZE_UNKNOWN UINT64_MAX
