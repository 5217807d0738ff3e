#include "store/local/walk.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "store/path.h"

enum { MOST_LINKS = 40 }; /* as in the kernel */

void pq_path_walk_free(pq_path_walk *walk)
{
    pq_buffer_free(&walk->path);
    pq_buffer_free(&walk->trail);
}

pq_path_walk pq_path_walk_copy(const pq_path_walk *walk)
{
    pq_path_walk copy = {.mountpoint = walk->mountpoint, .status = walk->status};
    pq_buffer_add(&copy.path, walk->path.data, walk->path.size);
    pq_buffer_add(&copy.trail, walk->trail.data, walk->trail.size);
    return copy;
}

const char *pq_path_walk_text(pq_path_walk *walk)
{
    return walk->path.size ? pq_buffer_text(&walk->path) : "/";
}

static void climb(pq_path_walk *walk)
{
    while (walk->path.size && walk->path.data[--walk->path.size] != '/')
        continue;
}

static int step(pq_path_walk *walk, pq_bytes name)
{
    if (pq_bytes_is(name, "..")) {
        climb(walk);
    } else if (name.size && !pq_bytes_is(name, ".")) {
        pq_buffer_add_byte(&walk->path, '/');
        pq_buffer_add(&walk->path, name.data, name.size);
    }
    const char *path = pq_path_walk_text(walk);
    if (walk->mountpoint && strcmp(path, walk->mountpoint) == 0)
        return EDEADLK;
    return lstat(path, &walk->status) == 0 ? 0 : errno;
}

static pq_bytes take_component(const char **path)
{
    pq_bytes name = {(const uint8_t *)*path, strcspn(*path, "/")};
    *path += name.size + ((*path)[name.size] == '/');
    return name;
}

int pq_path_walk_follow(pq_path_walk *walk, const char *path)
{
    PQ_AUTO_FREE char *rewritten = NULL;
    for (unsigned links = 0; *path;) {
        int failure = step(walk, take_component(&path));
        if (failure)
            return failure;
        if (!S_ISLNK(walk->status.st_mode))
            continue;
        walk->links += !path[strspn(path, "/")];
        if (++links > MOST_LINKS)
            return ELOOP;
        char target[PATH_MAX];
        ssize_t length = readlink(pq_path_walk_text(walk), target, sizeof target);
        if (length <= 0)
            return ENOENT;
        climb(walk);
        if (target[0] == '/')
            walk->path.size = 0;
        char *rest = pq_format("%.*s/%s", (int)length, target, path);
        free(rewritten);
        path = rewritten = rest;
    }
    return 0;
}

static bool leads_back(pq_path_walk *walk)
{
    const char *here = pq_buffer_text(&walk->path);
    const char *trail = (const char *)walk->trail.data;
    for (size_t at = 0; at < walk->trail.size; at += strlen(trail + at) + 1)
        if (pq_path_within(trail + at, here))
            return true;
    return false;
}

int pq_path_walk_descend(pq_path_walk *walk, const char *path)
{
    while (*path) {
        pq_buffer_add(&walk->trail, walk->path.data, walk->path.size);
        pq_buffer_add_byte(&walk->trail, '\0');
        pq_bytes component = take_component(&path);
        PQ_AUTO_FREE char *name = pq_format("%.*s", PQ_BYTES_ARG(component));
        walk->links = 0;
        int failure = pq_path_walk_follow(walk, name);
        if (failure)
            return failure;
        if (leads_back(walk))
            return ELOOP;
    }
    return 0;
}
