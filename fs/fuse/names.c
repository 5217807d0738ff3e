/* Names and attributes. */
#include <errno.h>
#include <unistd.h>

#include "fuse/inodes.h"
#include "fuse/request.h"
#include "fuse/role.h"

enum { SECTOR_BYTES = 512, SMALL_FILE_BYTES = 128 * 1024, FOR_GOOD_SECONDS = 86400 };

/* Programs allocate a buffer of this size for each file, which is a fifth of the time that cp takes
 * for many small ones. */
static blksize_t block_bytes(const pq_node_info *info)
{
    bool is_small = info->is_cell && info->size_known && info->size <= SMALL_FILE_BYTES;
    return is_small ? SMALL_FILE_BYTES : PQ_MIB;
}

static struct fuse_entry_param describe(pq_mount *mount, fuse_ino_t id, pq_role role)
{
    pq_node_info info = pq_inode_report(mount->inodes, id);
    uint64_t size = info.is_directory ? 0 : info.size;
    uint64_t stored = role == PQ_ROLE_DU && !info.size_known ? 0 : size;
    double name_seconds = info.volatile_bytes ? 0 : info.valid_seconds;
    double file_seconds = info.size_known ? FOR_GOOD_SECONDS : 0;
    return (struct fuse_entry_param){
        .ino = id,
        .entry_timeout = name_seconds,
        .attr_timeout = info.is_directory ? name_seconds : file_seconds,
        .attr =
            {
                .st_ino = info.serial,
                .st_mode = info.is_directory ? S_IFDIR | 0555 : S_IFREG | 0444,
                /* Of a directory, this tells find that subdirectories are not counted. */
                .st_nlink = 1,
                .st_uid = mount->options->uid,
                .st_gid = mount->options->gid,
                .st_size = (off_t)size,
                .st_blksize = block_bytes(&info),
                /* Any fewer, and cp and tar would take the file for sparse. */
                .st_blocks = (blkcnt_t)((stored + SECTOR_BYTES - 1) / SECTOR_BYTES),
                .st_atim = info.mtime,
                .st_mtim = info.mtime,
                .st_ctim = info.ctime,
            },
    };
}

pq_status pq_fuse_find_entry(pq_mount *mount, fuse_ino_t parent, const char *name,
                             const pq_cancel *cancel, struct fuse_entry_param *out, pq_error *err)
{
    PQ_AUTO pq_node *node = NULL;
    PQ_TRY(pq_node_lookup(pq_inode_node(mount->inodes, parent), name, cancel, &node, err));
    /* A lookup may block others in its directory, and the kernel gives its answer to other callers
     * too. So it finds only a size that is cheap, and leaves measuring to the getattr that
     * follows. */
    if (!pq_node_peek(node).is_directory)
        PQ_TRY(pq_node_stat(node, PQ_NEED_NOTHING, cancel, err));
    *out = describe(mount, pq_inodes_add(mount->inodes, parent, name, node), PQ_ROLE_UNKNOWN);
    return PQ_OK;
}

static pq_status look_up(pq_request *request, pq_error *err)
{
    pq_mount *mount = request->mount;
    struct fuse_entry_param entry;
    PQ_TRY(pq_fuse_find_entry(mount, request->arguments.id, request->name, &request->cancel, &entry,
                              err));
    if (fuse_reply_entry(pq_request_take(request), &entry) != 0)
        pq_inodes_forget(mount->inodes, entry.ino, 1);
    return PQ_OK;
}

void pq_fuse_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    pq_request_defer(req, look_up, (pq_arguments){.id = parent}, name);
}

void pq_fuse_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
    pq_mount *mount = fuse_req_userdata(req);
    pq_inodes_forget(mount->inodes, id, lookups);
    fuse_reply_none(req);
}

static void reply_attributes(pq_mount *mount, fuse_req_t req, fuse_ino_t id, pq_role role)
{
    struct fuse_entry_param entry = describe(mount, id, role);
    fuse_reply_attr(req, &entry.attr, entry.attr_timeout);
}

static pq_size_need need_of(pq_role role)
{
    if (role == PQ_ROLE_UNKNOWN || role == PQ_ROLE_SIZER)
        return PQ_NEED_SIZE;
    return role == PQ_ROLE_TESTER || role == PQ_ROLE_SAMPLER ? PQ_NEED_EMPTINESS : PQ_NEED_NOTHING;
}

/* A volatile file that is not open has the size that an open would now find. */
static pq_status size_snapshot(pq_request *request, pq_node *node, pq_error *err)
{
    pq_handle *handle;
    uint64_t size = 0;
    PQ_TRY(pq_node_open(node, true, &request->cancel, &handle, err));
    pq_handle_size(handle, &size);
    pq_handle_close(handle);
    pq_inode_set_snapshot(request->mount->inodes, request->arguments.id, size);
    return PQ_OK;
}

/* A glob takes a failed stat for a missing file, and leaves it out in silence. So there the file
 * keeps the guess, and its open gets the error. A shell may always be globbing. */
static pq_status stat_for(pq_request *request, pq_node *node, pq_role role, pq_error *err)
{
    pq_mount *mount = request->mount;
    pq_status status = pq_node_stat(node, need_of(role), &request->cancel, err);
    if (status == PQ_OK || status == PQ_CANCELLED || status == PQ_STALE)
        return status;
    if (role != PQ_ROLE_TESTER) {
        pq_node_info file = pq_node_peek(node);
        if (role == PQ_ROLE_SIZER || mount->options->sizes == PQ_SIZES_EXACT ||
            !pq_globs_is_matching(mount->globs, request->caller, file.depth))
            return status;
        pq_globs_defer_failure(mount->globs, request->caller, file.serial, err);
    }
    pq_log_add(mount->runtime->log, "%s", err->message);
    return PQ_OK;
}

static pq_status stat_and_reply(pq_request *request, pq_error *err)
{
    pq_mount *mount = request->mount;
    fuse_ino_t id = request->arguments.id;
    pq_node *node = pq_inode_node(mount->inodes, id);
    pq_node_info known = pq_node_peek(node);
    pq_role role = PQ_ROLE_UNKNOWN;
    if (!known.size_known && mount->options->sizes != PQ_SIZES_EXACT)
        role = pq_role_of_caller(mount->options, mount->runtime->cache, request->caller, &known);
    /* For a caller that needs nothing, the lookup has found out all that is cheap. */
    if (known.volatile_bytes)
        PQ_TRY(size_snapshot(request, node, err));
    else if (need_of(role) != PQ_NEED_NOTHING)
        PQ_TRY(stat_for(request, node, role, err));
    reply_attributes(mount, pq_request_take(request), id, role);
    return PQ_OK;
}

void pq_fuse_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)info;
    pq_mount *mount = fuse_req_userdata(req);
    pq_node_info known = pq_node_peek(pq_inode_node(mount->inodes, id));
    bool is_ready = known.is_directory
                        ? id != FUSE_ROOT_ID && known.valid_seconds > 0
                        : known.size_known || pq_inode_has_snapshot(mount->inodes, id);
    if (is_ready)
        reply_attributes(mount, req, id, PQ_ROLE_UNKNOWN);
    else
        pq_request_defer(req, stat_and_reply, (pq_arguments){.id = id}, "");
}

/* The kernel asks this for chdir too. */
void pq_fuse_access(fuse_req_t req, fuse_ino_t id, int mask)
{
    pq_mount *mount = fuse_req_userdata(req);
    bool is_directory = pq_node_peek(pq_inode_node(mount->inodes, id)).is_directory;
    if ((mask & X_OK) && is_directory)
        pq_inode_mark_entered(mount->inodes, id);
    int refusal = (mask & X_OK) && !is_directory ? EACCES : 0;
    fuse_reply_err(req, mask & W_OK ? EROFS : refusal);
}
