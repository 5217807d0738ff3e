/* Reading directories. An offset is the tree's cookie, after two of our own for "." and "..".
 *
 * The kernel asks for attributes with the names (READDIRPLUS) at the start of a listing, and for as
 * long as the program goes on to stat what it finds. They are given for cells, where a lookup after
 * the listing reads nothing. Elsewhere a lookup may read a footer, and is left until it is asked
 * for. */
#include "fuse/inodes.h"
#include "fuse/request.h"
#include "fuse/role.h"

enum { DOT_ENTRIES = 2 };

typedef struct {
    pq_opened opened;
    pq_dir *dir;
    pq_latest_listing *noted;
} listing;

static void destroy_listing(void *object)
{
    listing *list = object;
    list->noted->is_open = false;
    pq_release(list->noted);
    pq_release(list->dir);
}

typedef struct {
    const pq_request *request;
    const pq_latest_listing *noted;
    pq_node_info directory;
} opener;

/* Whether the caller may be matching a pattern against this listing, and not just showing it. */
static bool is_for_glob(void *context)
{
    const opener *self = context;
    const pq_mount *mount = self->request->mount;
    pid_t caller = self->request->caller;
    if (!caller || self->noted->least_depth == self->noted->depth)
        return false;
    pq_role role =
        pq_role_of_caller(mount->options, mount->runtime->cache, caller, &self->directory);
    return role == PQ_ROLE_UNKNOWN || role == PQ_ROLE_TESTER;
}

static pq_status open_directory(pq_request *request, pq_error *err)
{
    pq_mount *mount = request->mount;
    pq_node *node = pq_inode_node(mount->inodes, request->arguments.id);
    PQ_AUTO listing *list = pq_shared_new(sizeof *list, destroy_listing);
    pq_node_info info = pq_node_peek(node);
    list->noted = pq_globs_note_listing(mount->globs, request->caller, info.depth);
    PQ_TRY(pq_dir_open(node, is_for_glob, &(opener){request, list->noted, info}, &request->cancel,
                       &list->dir, err));
    pq_opened_reply(mount, pq_request_take(request), &request->arguments.info, &list->opened);
    return PQ_OK;
}

void pq_fuse_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    pq_request_defer(req, open_directory, (pq_arguments){.id = id, .info = *info}, "");
}

/* One reply, as it is filled. */
typedef struct {
    pq_mount *mount;
    fuse_req_t req;
    const pq_arguments *asked;
    bool is_plus;
    const pq_cancel *cancel; /* NULL on the receiving thread, which may look nothing up */
    pq_buffer entries;
    PQ_ARRAY(fuse_ino_t) looked_up;
} page;

static size_t write_entry(const page *self, char *into, size_t room, const char *name,
                          const struct fuse_entry_param *entry, uint64_t next)
{
    return self->is_plus
               ? fuse_add_direntry_plus(self->req, into, room, name, entry, (off_t)next)
               : fuse_add_direntry(self->req, into, room, name, &entry->attr, (off_t)next);
}

/* An entry with no inode gives the kernel only a name, so that is what a failed lookup leaves. */
static bool add_at(page *self, const pq_dir_entry *listed, uint64_t next)
{
    struct fuse_entry_param entry = {
        .attr = {.st_ino = listed->serial, .st_mode = listed->is_directory ? S_IFDIR : S_IFREG}};
    size_t size = write_entry(self, NULL, 0, listed->name, &entry, next);
    if (self->entries.size + size > self->asked->size)
        return false;
    pq_error ignored;
    if (self->is_plus && self->cancel && !listed->is_directory &&
        pq_fuse_find_entry(self->mount, self->asked->id, listed->name, self->cancel, &entry,
                           &ignored) == PQ_OK)
        pq_array_push(&self->looked_up, entry.ino);
    write_entry(self, pq_buffer_extend(&self->entries, size), size, listed->name, &entry, next);
    return true;
}

static bool add_entry(void *context, const pq_dir_entry *entry)
{
    return add_at(context, entry, DOT_ENTRIES + entry->next);
}

static pq_status fill(page *self, pq_error *err)
{
    pq_inodes *inodes = self->mount->inodes;
    fuse_ino_t id = self->asked->id;
    const pq_dir_entry dots[DOT_ENTRIES] = {
        {".", true, pq_node_peek(pq_inode_node(inodes, id)).serial, 1},
        {"..", true, pq_inode_parent_serial(inodes, id), 2}};
    uint64_t offset = self->asked->offset;
    for (; offset < DOT_ENTRIES; offset++)
        if (!add_at(self, &dots[offset], dots[offset].next))
            return PQ_OK;
    const listing *list = pq_opened_of(&self->asked->info);
    return pq_dir_read(list->dir, offset - DOT_ENTRIES, add_entry, self, self->cancel, err);
}

static void free_page(page *self)
{
    pq_buffer_free(&self->entries);
    pq_array_free(&self->looked_up);
}

#define AUTO_PAGE __attribute__((cleanup(free_page)))

static void reply(const page *self, fuse_req_t req)
{
    if (fuse_reply_buf(req, (const char *)self->entries.data, self->entries.size) != 0)
        PQ_EACH (id, &self->looked_up)
            pq_inodes_forget(self->mount->inodes, *id, 1);
}

static pq_status wait_and_read(pq_request *request, bool is_plus, pq_error *err)
{
    AUTO_PAGE page self = {.mount = request->mount,
                           .req = request->req,
                           .asked = &request->arguments,
                           .is_plus = is_plus,
                           .cancel = &request->cancel};
    PQ_TRY(fill(&self, err));
    reply(&self, pq_request_take(request));
    return PQ_OK;
}

static pq_status wait_and_read_names(pq_request *request, pq_error *err)
{
    return wait_and_read(request, false, err);
}

static pq_status wait_and_read_plus(pq_request *request, pq_error *err)
{
    return wait_and_read(request, true, err);
}

static void read_directory(fuse_req_t req, pq_arguments asked, bool is_plus)
{
    AUTO_PAGE page self = {
        .mount = fuse_req_userdata(req), .req = req, .asked = &asked, .is_plus = is_plus};
    pq_error unused;
    if (!pq_dir_may_wait(((listing *)pq_opened_of(&asked.info))->dir) &&
        fill(&self, &unused) == PQ_OK)
        reply(&self, req);
    else
        pq_request_defer(req, is_plus ? wait_and_read_plus : wait_and_read_names, asked, "");
}

void pq_fuse_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                     struct fuse_file_info *info)
{
    read_directory(req, (pq_arguments){id, *info, (uint64_t)offset, size}, false);
}

void pq_fuse_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                         struct fuse_file_info *info)
{
    read_directory(req, (pq_arguments){id, *info, (uint64_t)offset, size}, true);
}
