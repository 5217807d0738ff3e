/* What the files of this directory share.
 *
 * One thread receives the kernel's requests, and it never waits: it answers what is ready, and
 * hands the rest to a thread of their own (request.h). So a slow open cannot hold up `ls`, nor the
 * interrupt that would end it. */
#pragma once

#define FUSE_USE_VERSION 312
#include <fuse_lowlevel.h>

#include "fuse/globs.h"
#include "fuse/mount.h"

/* What stat says of an unmeasured file to a caller that needs no better, as in sysfs. */
enum { PQ_GUESSED_BYTES = 4096 };

typedef struct pq_inodes pq_inodes;

struct pq_mount {
    pq_runtime *runtime;
    pq_tree *tree;
    const pq_mount_options *options;
    struct fuse_session *session;
    int late_device; /* a copy of the session's descriptor, or -1 */
    pq_inodes *inodes;
    pq_globs *globs;

    pq_pool *request_pool; /* a thread for each request that has to wait */
    pq_pool *job_pool;     /* apart, so that it works when every request is stuck */
    atomic_size_t jobs;    /* in either pool */
    pq_cancel closing;     /* the parent of every request's token */

    /* Open files and directories, since the kernel releases none when the mount is torn away. */
    pthread_mutex_t opened_lock;
    struct pq_opened *opened;
};

/* The first member of a shared object that stands behind a file handle. */
typedef struct pq_opened {
    struct pq_opened *prev, *next;
} pq_opened;

/* Answers an open with a handle, which keeps a reference to `opened` until it is released. */
void pq_opened_reply(pq_mount *mount, fuse_req_t req, struct fuse_file_info *info,
                     pq_opened *opened);
void pq_opened_release(pq_mount *mount, pq_opened *opened);

static inline void *pq_opened_of(const struct fuse_file_info *info)
{
    return (void *)(uintptr_t)info->fh;
}

/* names.c. The first counts one lookup, which its caller must forget if no reply carries it. */
PQ_CHECKED pq_status pq_fuse_find_entry(pq_mount *mount, fuse_ino_t parent, const char *name,
                                        const pq_cancel *cancel, struct fuse_entry_param *out,
                                        pq_error *err);
void pq_fuse_lookup(fuse_req_t req, fuse_ino_t parent, const char *name);
void pq_fuse_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups);
void pq_fuse_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void pq_fuse_access(fuse_req_t req, fuse_ino_t id, int mask);

/* directories.c */
void pq_fuse_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void pq_fuse_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                     struct fuse_file_info *info);
void pq_fuse_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                         struct fuse_file_info *info);

/* files.c */
void pq_fuse_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void pq_fuse_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                  struct fuse_file_info *info);
void pq_fuse_lseek(fuse_req_t req, fuse_ino_t id, off_t offset, int whence,
                   struct fuse_file_info *info);

/* opened.c: of files and directories alike */
void pq_fuse_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
