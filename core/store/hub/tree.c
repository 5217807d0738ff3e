/* Each page of a listing costs one request of a small quota. Listing each directory alone uses it
 * up on a few hundred partitions, and so does listing a huge repository recursively.
 *
 * So a directory is first listed alone. A request for a second of its subdirectories shows that
 * somebody is walking it. That request and each later one also read a few pages of the directory's
 * recursive listing. Once that ends, everything beneath is known. */
#include "store/hub/tree.h"

#include "store/http/url.h"
#include "store/hub/pages.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/remote/remote.h"

#define KEPT_BYTES (64 * PQ_MIB)
#define MOST_RECURSIVE_BYTES (KEPT_BYTES / 2) /* by all unfinished recursive listings */
enum { RECURSIVE_PAGES_AT_A_TIME = 4 };

/* A listing that is being read. */
typedef struct {
    pq_hub_pages *pages;
    char *url; /* of the next page; NULL after the last */
    unsigned pages_read;
} paged_listing;

/* Shared. The tree's lock guards all but `listing`. Whoever set `busy` owns `recursive`. */
typedef struct {
    pq_hub_tree *tree;
    pq_listing *listing;
    unsigned children_asked;
    bool busy, recursive_ended;
    paged_listing recursive;
} folder;

struct pq_hub_tree {
    pq_http *http;
    char *url, *origin;
    pq_cache *folders; /* by path */
    _Atomic uint64_t recursive_bytes;
    pthread_mutex_t lock;
    pq_cond idle;
};

pq_hub_tree *pq_hub_tree_new(pq_http *http, const char *url)
{
    pq_hub_tree *tree = pq_alloc(1, sizeof *tree);
    tree->http = http;
    tree->url = pq_strdup(url);
    tree->origin = pq_url_origin(url);
    tree->folders = pq_cache_new(KEPT_BYTES);
    pthread_mutex_init(&tree->lock, NULL);
    pq_cond_init(&tree->idle);
    return tree;
}

void pq_hub_tree_free(pq_hub_tree *tree)
{
    if (!tree)
        return;
    pq_cache_free(tree->folders);
    free(tree->url);
    free(tree->origin);
    free(tree);
}

static paged_listing start_listing(const pq_hub_tree *tree, const char *path, const char *query)
{
    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_url_encode(&encoded, path, "");
    char *url = pq_format("%s%s%s%s", tree->url, *path ? "/" : "", pq_buffer_text(&encoded), query);
    return (paged_listing){pq_hub_pages_new(path), url, 0};
}

static void end_listing(paged_listing *self)
{
    pq_hub_pages_free(PQ_STEAL(self->pages));
    free(PQ_STEAL(self->url));
}

/* After a failure the same page can be read again. */
static pq_status read_page(const pq_hub_tree *tree, paged_listing *self, const pq_cancel *cancel,
                           pq_error *err)
{
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(pq_http_get_document(tree->http, self->url, cancel, &reply, err));
    PQ_TRY(pq_hub_pages_add(self->pages, pq_buffer_bytes(&reply.body), err));
    PQ_AUTO_FREE char *link = pq_reply_next_page(&reply);
    PQ_AUTO_FREE char *next =
        link ? pq_format("%s%s", *link == '/' ? tree->origin : "", link) : NULL;
    if (next && !pq_lex_starts(next, pq_lex_starts(self->url, "https:") ? "https://" : "http"))
        return pq_fail(err, PQ_IO, "the listing's next page is at a URL that is not safe to ask");
    if (next && (strcmp(next, self->url) == 0 || self->pages_read == PQ_MOST_LISTING_PAGES))
        return pq_fail(err, PQ_LIMIT, "the listing repeats a page, or has over 10,000");
    self->pages_read++;
    free(self->url);
    self->url = PQ_STEAL(next);
    return PQ_OK;
}

static uint64_t bytes_of(const paged_listing *self)
{
    return self->pages ? pq_hub_pages_bytes(self->pages) : 0;
}

static void destroy_folder(void *object)
{
    folder *self = object;
    self->tree->recursive_bytes -= bytes_of(&self->recursive);
    end_listing(&self->recursive);
    pq_release(self->listing);
}

/* Takes the listing. */
static folder *new_folder(pq_hub_tree *tree, pq_listing *listing, size_t *bytes)
{
    folder *made = pq_shared_new(sizeof *made, destroy_folder);
    *made = (folder){.tree = tree, .listing = listing};
    *bytes = sizeof *made + listing->arena.total_bytes + listing->count * sizeof(pq_entry);
    return made;
}

static void keep_directories(pq_hub_tree *tree, pq_hub_pages *pages)
{
    char *path;
    for (pq_listing *listing; (listing = pq_hub_pages_take(pages, &path)); free(path)) {
        size_t bytes;
        PQ_AUTO folder *made = new_folder(tree, listing, &bytes);
        pq_cache_put(tree->folders, pq_bytes_of(path), made, bytes);
    }
}

/* Sets `*over` if the recursive listing has ended, or has been given up for its size or a failure.
 * Directories are then listed alone, so this fails only if it is cancelled. */
static pq_status advance(pq_hub_tree *tree, paged_listing *recursive, const char *path,
                         const pq_cancel *cancel, bool *over, pq_error *err)
{
    uint64_t before = bytes_of(recursive);
    if (!recursive->pages)
        *recursive = start_listing(tree, path, "?recursive=true");
    pq_status status = PQ_OK;
    for (unsigned i = 0; i < RECURSIVE_PAGES_AT_A_TIME && recursive->url && status == PQ_OK; i++)
        status = read_page(tree, recursive, cancel, err);
    tree->recursive_bytes += bytes_of(recursive) - before;
    bool failed = status != PQ_OK && status != PQ_CANCELLED;
    *over = failed || !recursive->url || tree->recursive_bytes > MOST_RECURSIVE_BYTES;
    if (!*over)
        return status;
    tree->recursive_bytes -= bytes_of(recursive);
    if (!recursive->url)
        keep_directories(tree, recursive->pages);
    end_listing(recursive);
    return failed ? PQ_OK : status;
}

static pq_status advance_if_walked(pq_hub_tree *tree, folder *parent, const char *path,
                                   const pq_cancel *cancel, pq_error *err)
{
    PQ_LOCK(&tree->lock);
    if (!parent->children_asked++)
        return PQ_OK;
    while (parent->busy)
        PQ_TRY(pq_cancel_wait(cancel, &tree->idle, &tree->lock, err));
    if (parent->recursive_ended)
        return PQ_OK;
    parent->busy = true;
    pthread_mutex_unlock(&tree->lock);
    bool over;
    pq_status status = advance(tree, &parent->recursive, path, cancel, &over, err);
    pthread_mutex_lock(&tree->lock);
    parent->busy = false;
    parent->recursive_ended = over;
    pq_cond_wake(&tree->idle);
    return status;
}

static pq_status fail_absent(pq_error *err)
{
    return pq_fail(err, PQ_NOT_FOUND, "the repository has no such directory");
}

/* Gives NULL if the parent has not been listed, and fails if its listing lacks `path`. */
static pq_status ask_parent(pq_hub_tree *tree, const char *path, char **parent_path,
                            folder **parent, pq_error *err)
{
    *parent_path = pq_strdup(path);
    if (pq_path_climb(*parent_path, 1))
        *parent = pq_cache_peek(tree->folders, pq_bytes_of(*parent_path));
    if (!*parent)
        return PQ_OK;
    const char *name = path + strlen(*parent_path) + (**parent_path != '\0');
    const pq_entry *entry = pq_listing_find((*parent)->listing, name);
    return entry && entry->stat.is_directory ? PQ_OK : fail_absent(err);
}

typedef struct {
    pq_hub_tree *tree;
    const char *path;
    const pq_cancel *cancel;
} wanted;

static pq_status list_alone(void *context, void **object, size_t *bytes, pq_error *err)
{
    const wanted *self = context;
    __attribute__((cleanup(end_listing))) paged_listing alone =
        start_listing(self->tree, self->path, "");
    while (alone.url)
        PQ_TRY(read_page(self->tree, &alone, self->cancel, err));
    PQ_AUTO_FREE char *top = NULL;
    *object = new_folder(self->tree, pq_hub_pages_take(alone.pages, &top), bytes);
    return PQ_OK;
}

pq_status pq_hub_tree_list(pq_hub_tree *tree, const char *path, const pq_cancel *cancel,
                           pq_listing **out, pq_error *err)
{
    PQ_AUTO folder *found = pq_cache_peek(tree->folders, pq_bytes_of(path));
    if (!found) {
        PQ_AUTO_FREE char *parent_path = NULL;
        PQ_AUTO folder *parent = NULL;
        PQ_TRY(ask_parent(tree, path, &parent_path, &parent, err));
        if (parent)
            PQ_TRY(advance_if_walked(tree, parent, parent_path, cancel, err));
        PQ_TRY(pq_cache_get(tree->folders, pq_bytes_of(path), list_alone,
                            &(wanted){tree, path, cancel}, cancel, (void **)&found, err));
    }
    *out = pq_retain(found->listing);
    return PQ_OK;
}

pq_status pq_hub_tree_find(pq_hub_tree *tree, const char *path, const pq_cancel *cancel,
                           pq_error *err)
{
    PQ_AUTO_FREE char *parent_path = NULL, *top = NULL;
    PQ_AUTO folder *parent = NULL;
    PQ_TRY(ask_parent(tree, path, &parent_path, &parent, err));
    if (parent)
        return PQ_OK;
    PQ_AUTO folder *known = pq_cache_peek(tree->folders, pq_bytes_of(path));
    if (known)
        return known->listing->count ? PQ_OK : fail_absent(err);
    __attribute__((cleanup(end_listing))) paged_listing alone = start_listing(tree, path, "");
    PQ_TRY(read_page(tree, &alone, cancel, err));
    PQ_AUTO pq_listing *first_page = pq_hub_pages_take(alone.pages, &top);
    return first_page->count ? PQ_OK : fail_absent(err);
}
