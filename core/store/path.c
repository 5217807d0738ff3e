#include "store/path.h"

#include "store/environment.h"

#include <unistd.h>

char *pq_path_join(const char *front, const char *back)
{
    size_t front_size = strlen(front);
    char *path = pq_alloc(front_size + strlen(back) + 2, 1), *end = stpcpy(path, front);
    if (*front && *back && front[front_size - 1] != '/')
        *end++ = '/';
    stpcpy(end, back);
    return path;
}

char *pq_path_absolute(const char *path)
{
    PQ_AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    return pq_path_join(here ? here : "", path);
}

bool pq_path_climb(char *path, unsigned levels)
{
    for (; levels; levels--) {
        if (!*path)
            return false;
        char *slash = strrchr(path, '/');
        *(slash ? slash : path) = '\0';
    }
    return true;
}

char *pq_path_tidy(const char *path)
{
    PQ_AUTO_FREE char *copy = pq_strdup(path);
    char *tidy = pq_alloc(strlen(path) + 2, 1), *rest;
    for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (strcmp(name, "..") == 0)
            pq_path_climb(tidy, 1);
        else if (strcmp(name, ".") != 0)
            stpcpy(stpcpy(tidy + strlen(tidy), "/"), name);
    }
    return tidy;
}

bool pq_path_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

const char *pq_path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

char *pq_path_home(const char *below)
{
    const char *home = pq_environment("HOME");
    PQ_AUTO_FREE char *path = home ? pq_path_join(home, below) : NULL;
    return path ? pq_path_absolute(path) : NULL;
}

char *pq_path_of_setting(const char *typed)
{
    char *expanded = strncmp(typed, "~/", 2) == 0 ? pq_path_home(typed + 2) : NULL;
    return expanded ? expanded : pq_path_absolute(typed);
}

char *pq_path_cache_home(const char *below)
{
    const char *chosen = pq_environment("XDG_CACHE_HOME");
    if (chosen && *chosen == '/')
        return pq_path_join(chosen, below);
    PQ_AUTO_FREE char *usual = pq_path_home(".cache");
    return usual ? pq_path_join(usual, below) : NULL;
}
