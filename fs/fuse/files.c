/* Opening and reading files, whose sizes are not known until their rows have been decoded.
 *
 * Until then a lookup gives a guess, and so does the stat of a program that needs no better. A
 * streamer, which is known to read front to back and ignore the size, gets direct I/O and its first
 * bytes at once. For anybody else the open measures the file, and from then on it is an ordinary
 * one in the page cache. But the kernel may still hold the guess, or be about to get it from a slow
 * reply to somebody's stat, and it cuts reads at the size that it believes. Invalidating the
 * attributes loses that race. Storing the file's last byte does not: it raises the size and makes
 * the kernel discard replies that were on their way. A store cannot lower the size, so a file
 * shorter than the guess gets ESTALE, on which the kernel looks it up again and finds a new inode.
 * docs/semantics.md has the reasons for the policy. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "fuse/inodes.h"
#include "fuse/request.h"
#include "fuse/role.h"

#define AUTO_LOAN __attribute__((cleanup(pq_loan_end)))

typedef struct {
    pq_opened opened;
    pq_handle *handle;
    bool direct;
    bool whole_reads; /* for a program that does not read again after a short one */
} open_file;

static void destroy_file(void *object)
{
    pq_handle_close(((open_file *)object)->handle);
}

/* It may wait for a page that somebody is reading, so the receiving thread must never call it. */
static pq_status store_last_byte(pq_request *request, pq_handle *handle, uint64_t size,
                                 pq_error *err)
{
    AUTO_LOAN pq_loan loan = {0};
    PQ_TRY(pq_handle_read(handle, size - 1, 1, false, &request->cancel, &loan, err));
    if (loan.size != 1)
        return pq_fail(err, PQ_IO, "a file of %" PRIu64 " bytes ended early", size);
    struct fuse_bufvec byte = FUSE_BUFVEC_INIT(1);
    byte.buf[0].mem = loan.pieces.items[0].iov_base;
    int result = fuse_lowlevel_notify_store(request->mount->session, request->arguments.id,
                                            (off_t)(size - 1), &byte, FUSE_BUF_NO_SPLICE);
    return result ? pq_fail_errno(err, -result, "cannot tell the kernel a file's size") : PQ_OK;
}

static pq_status open_file_for(pq_request *request, pq_error *err)
{
    pq_mount *mount = request->mount;
    fuse_ino_t id = request->arguments.id;
    pq_node *node = pq_inode_node(mount->inodes, id);
    pq_node_info before = pq_node_peek(node);
    PQ_TRY(pq_globs_take_failure(mount->globs, request->caller, before.serial, err));

    PQ_AUTO open_file *file = pq_shared_new(sizeof *file, destroy_file);
    pq_role role = PQ_ROLE_UNKNOWN;
    if (!before.volatile_bytes && !before.size_known)
        role = pq_role_of_caller(mount->options, mount->runtime->cache, request->caller, &before);
    file->direct = before.volatile_bytes || role == PQ_ROLE_STREAMER || role == PQ_ROLE_SAMPLER;
    file->whole_reads = role == PQ_ROLE_SAMPLER;
    PQ_TRY(pq_node_open(node, !file->direct, &request->cancel, &file->handle, err));

    uint64_t size = 0;
    if (pq_handle_size(file->handle, &size) && before.volatile_bytes)
        pq_inode_set_snapshot(mount->inodes, id, size);
    pq_guess guess = file->direct ? PQ_NEVER_GUESSED : pq_inode_guess(mount->inodes, id);
    if (guess == PQ_GUESSED_LONG) {
        fuse_reply_err(pq_request_take(request), ESTALE);
        return PQ_OK;
    }
    if (guess == PQ_GUESSED_SHORT)
        PQ_TRY(store_last_byte(request, file->handle, size, err));

    struct fuse_file_info *info = &request->arguments.info;
    info->direct_io = file->direct;
    info->keep_cache = true; /* an inode's bytes never change */
    pq_opened_reply(mount, pq_request_take(request), info, &file->opened);
    return PQ_OK;
}

void pq_fuse_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    if ((info->flags & O_ACCMODE) != O_RDONLY)
        fuse_reply_err(req, EROFS);
    else
        pq_request_defer(req, open_file_for, (pq_arguments){.id = id, .info = *info}, "");
}

static void reply_with_loan(fuse_req_t req, const pq_loan *loan)
{
    size_t count = loan->pieces.count;
    if (count && count < IOV_MAX) {
        fuse_reply_iov(req, loan->pieces.items, (int)count);
        return;
    }
    PQ_AUTO_BUFFER pq_buffer joined = {0};
    pq_loan_copy(loan, &joined);
    fuse_reply_buf(req, (const char *)joined.data, joined.size);
}

/* The page cache takes a short reply for the end of the file, and so may a program that has seen
 * the true size. */
static bool may_be_short(const open_file *file)
{
    uint64_t size;
    return file->direct && !file->whole_reads && !pq_handle_size(file->handle, &size);
}

static pq_status wait_and_read(pq_request *request, pq_error *err)
{
    const pq_arguments *read = &request->arguments;
    const open_file *file = pq_opened_of(&read->info);
    AUTO_LOAN pq_loan loan = {0};
    PQ_TRY(pq_handle_read(file->handle, read->offset, read->size, may_be_short(file),
                          &request->cancel, &loan, err));
    reply_with_loan(pq_request_take(request), &loan);
    return PQ_OK;
}

void pq_fuse_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                  struct fuse_file_info *info)
{
    const open_file *file = pq_opened_of(info);
    AUTO_LOAN pq_loan loan = {0};
    /* With no lock owner it comes through the page cache, by splice or sendfile, and would be cut
     * at the guessed size. On EINVAL programs fall back to read. */
    if (file->direct && !info->lock_owner)
        fuse_reply_err(req, EINVAL);
    else if (pq_handle_try_read(file->handle, (uint64_t)offset, size, may_be_short(file), &loan))
        reply_with_loan(req, &loan);
    else
        pq_request_defer(req, wait_and_read, (pq_arguments){id, *info, (uint64_t)offset, size}, "");
}

/* Only SEEK_DATA and SEEK_HOLE come here. A streamer may have seen the guess, and would take an end
 * before that for a hole: grep then calls the file binary, and prints none of its lines. */
void pq_fuse_lseek(fuse_req_t req, fuse_ino_t id, off_t offset, int whence,
                   struct fuse_file_info *info)
{
    (void)id;
    const open_file *file = pq_opened_of(info);
    uint64_t size;
    if (file->direct || !pq_handle_size(file->handle, &size))
        fuse_reply_err(req, EINVAL);
    else if ((uint64_t)offset >= size)
        fuse_reply_err(req, ENXIO);
    else
        fuse_reply_lseek(req, whence == SEEK_HOLE ? (off_t)size : offset);
}
