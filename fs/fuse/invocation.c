#include "fuse/invocation.h"

#include <fnmatch.h>

#include "fuse/caller.h"

#define MULTI_CALL "busybox:coreutils:toybox" /* their first argument names the program */

const char *pq_word_take(pq_bytes *words)
{
    const uint8_t *end = words->size ? memchr(words->data, '\0', words->size) : NULL;
    pq_bytes word;
    if (end && pq_take(words, (size_t)(end - words->data) + 1, &word))
        return (const char *)word.data;
    words->size = 0;
    return "";
}

bool pq_word_matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, 0) == 0;
}

bool pq_invocation_has_argument(const pq_invocation *command, const char *pattern)
{
    for (pq_bytes rest = command->arguments; rest.size;)
        if (pq_word_matches(pattern, pq_word_take(&rest)))
            return true;
    return false;
}

bool pq_name_is_among(const char *name, bool is_cut, const char *names)
{
    while (*names) {
        pq_bytes listed = {(const uint8_t *)names, strcspn(names, ":")};
        if (listed.size && (is_cut ? pq_caller_name_is(name, listed) : pq_bytes_is(listed, name)))
            return true;
        names += listed.size + (names[listed.size] == ':');
    }
    return false;
}

static bool is_named_for(const char *thread_name, const char *path)
{
    return pq_caller_name_is(thread_name, pq_bytes_of(basename(path)));
}

/* The kernel names a script's process for the script, whose path follows the interpreter's and at
 * most one option. */
static bool runs_script(const char *thread_name, pq_bytes arguments)
{
    const char *first = pq_word_take(&arguments);
    bool is_option = first[0] == '-' && strcmp(first, "-c") != 0;
    return is_named_for(thread_name, is_option ? pq_word_take(&arguments) : first);
}

pq_invocation pq_invocation_identify(const char *thread_name, pq_bytes words)
{
    const char *first = pq_word_take(&words);
    first += *first == '-'; /* a login shell */
    pq_invocation c = {basename(first), words, true};
    bool is_own_name = is_named_for(thread_name, first) || runs_script(thread_name, words);
    if (pq_name_is_among(c.name, false, MULTI_CALL)) {
        const char *word = pq_word_take(&c.arguments);
        if (pq_word_matches("--coreutils-prog-shebang=*", word))
            word = pq_word_take(&c.arguments);
        c.name = basename(word);
        is_own_name |= is_named_for(thread_name, word);
    }
    /* People call their own programs test. */
    if (pq_word_matches("*/test", first) && !pq_word_matches("/*bin/*", first))
        return (pq_invocation){.name = ""};
    /* BusyBox's shell runs a command in a fork that has the new name but the old arguments. In any
     * other program, a thread's name proves nothing. */
    if (!is_own_name)
        return (pq_invocation){.name =
                                   pq_name_is_among(c.name, false, PQ_SHELLS) ? thread_name : ""};
    return c;
}
