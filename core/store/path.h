/* Paths as text. */
#pragma once

#include "base/memory.h"

#define PQ_WILDCARDS "*?["

/* Joins with one slash. Either may be empty. */
PQ_FRESH char *pq_path_join(const char *front, const char *back);

/* A path that survives a change of working directory. Links stay as they are. */
PQ_FRESH char *pq_path_absolute(const char *path);

/* The same path from the top, with no ".", ".." or extra slash. Only its text is looked at. */
PQ_FRESH char *pq_path_tidy(const char *path);

/* Drops the last `levels` components in place; false if there are fewer. "/a" leaves "". */
bool pq_path_climb(char *path, unsigned levels);

bool pq_path_within(const char *path, const char *directory); /* or equal to it */

const char *pq_path_extension(const char *path); /* from the last dot of its name; "" for none */

/* `below` in the user's home directory, as an absolute path; NULL if there is none. */
char *pq_path_home(const char *below);

/* The absolute path that a setting names. No shell has seen it, so this expands a leading ~/. */
PQ_FRESH char *pq_path_of_setting(const char *typed);

/* `below` in $XDG_CACHE_HOME, or in its default; NULL if there is neither. */
char *pq_path_cache_home(const char *below);
