/* A caller's command line, and which program it names. */
#pragma once

#include "base/buffer.h"

#define PQ_SHELLS "sh:bash:dash:ash:zsh:fish"

/* It borrows from what it was made of. */
typedef struct {
    const char *name;   /* with no directory; "" if it cannot be told */
    pq_bytes arguments; /* after the name, each ended by a NUL */
    bool arguments_known;
} pq_invocation;

/* The command of a process whose arguments are `words`, each ended by a NUL, and of whose threads
 * the one that asks is called `thread_name`. */
pq_invocation pq_invocation_identify(const char *thread_name, pq_bytes words);

bool pq_invocation_has_argument(const pq_invocation *command, const char *pattern);

const char *pq_word_take(pq_bytes *words); /* "" at the end */

bool pq_word_matches(const char *pattern, const char *word); /* as fnmatch() */

/* `names` has colons between. `is_cut` says that `name` is the kernel's. */
bool pq_name_is_among(const char *name, bool is_cut, const char *names);
