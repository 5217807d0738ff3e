/* A program that is wrongly taken for unknown is only slower. One that is wrongly given a role can
 * give a wrong answer. So in doubt a program is PQ_ROLE_UNKNOWN. */
#include "fuse/role.h"

#include <fnmatch.h>

#include "fuse/caller.h"

#define STREAMERS "cat:grep:head"
#define LISTERS "ls:dir:vdir:tree:find:mc:exa:eza:lsd"
#define SHELLS "sh:bash:dash:ash:zsh:fish"
#define MULTI_CALL "busybox:coreutils:toybox" /* their first argument names the program */

enum { SHORT_COMMAND_BYTES = 4096 };

typedef struct {
    const char *name;   /* with no directory */
    pq_bytes arguments; /* after the name */
    bool arguments_known;
} command;

/* Gives "" at the end. */
static const char *take_word(pq_bytes *words)
{
    const uint8_t *end = words->size ? memchr(words->data, '\0', words->size) : NULL;
    pq_bytes word;
    if (end && pq_take(words, (size_t)(end - words->data) + 1, &word))
        return (const char *)word.data;
    words->size = 0;
    return "";
}

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, 0) == 0;
}

static bool has_argument(const command *c, const char *pattern)
{
    for (pq_bytes rest = c->arguments; rest.size;)
        if (matches(pattern, take_word(&rest)))
            return true;
    return false;
}

/* `names` has colons between. `is_cut` says that `name` is the kernel's. */
static bool is_among(const char *name, bool is_cut, const char *names)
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
    const char *first = take_word(&arguments);
    bool is_option = first[0] == '-' && strcmp(first, "-c") != 0;
    return is_named_for(thread_name, is_option ? take_word(&arguments) : first);
}

static command identify(const char *thread_name, pq_bytes words)
{
    const char *first = take_word(&words);
    first += *first == '-'; /* a login shell */
    command c = {basename(first), words, true};
    bool is_own_name = is_named_for(thread_name, first) || runs_script(thread_name, words);
    if (is_among(c.name, false, MULTI_CALL)) {
        const char *word = take_word(&c.arguments);
        if (matches("--coreutils-prog-shebang=*", word))
            word = take_word(&c.arguments);
        c.name = basename(word);
        is_own_name |= is_named_for(thread_name, word);
    }
    /* People call their own programs test. */
    if (matches("*/test", first) && !matches("/*bin/*", first))
        return (command){.name = ""};
    /* BusyBox's shell runs a command in a fork that has the new name but the old arguments. In any
     * other program, a thread's name proves nothing. */
    if (!is_own_name)
        return (command){.name = is_among(c.name, false, SHELLS) ? thread_name : ""};
    return c;
}

/* As in head -n -5 or --bytes=-1, for which uutils' head seeks by the size. */
static bool head_counts_from_end(const command *c)
{
    bool after_option = false;
    for (pq_bytes rest = c->arguments; rest.size;) {
        const char *word = take_word(&rest);
        if (matches("-?*-[0-9]*", word) || (after_option && word[strspn(word, " \t")] == '-'))
            return true;
        after_option = matches("-*[nc]", word) || (matches("--[lb]*", word) && !strchr(word, '='));
    }
    return false;
}

static bool du_counts_bytes(const command *c)
{
    return has_argument(c, "-[bA]*") || has_argument(c, "-[!-]*[bA]*") ||
           has_argument(c, "--ap*") || has_argument(c, "--by*");
}

/* zsh can read a size itself: with zstat, or with a glob's qualifier, as in *(L+100). A script's
 * text is not in the arguments, so it may do either. */
static bool zsh_reads_sizes(const command *c)
{
    bool has_script = has_argument(c, "[!-]*") && !has_argument(c, "-*c");
    bool sources_script =
        has_argument(c, ". *") || has_argument(c, "*[ ;&|]. *") || has_argument(c, "*source *");
    return has_script || sources_script || has_argument(c, "*zsh/stat*") ||
           has_argument(c, "*(*L*)*");
}

static bool arguments_need_sizes(const command *c)
{
    if (strcmp(c->name, "head") == 0)
        return !c->arguments_known || head_counts_from_end(c);
    if (strcmp(c->name, "du") == 0)
        return !c->arguments_known || du_counts_bytes(c);
    return strcmp(c->name, "find") == 0 &&
           (!c->arguments_known || has_argument(c, "-size") || has_argument(c, "-empty") ||
            has_argument(c, "-*printf"));
}

/* The user may name a script, which only the thread's name tells. */
static bool is_chosen(const command *c, const char *thread_name, const char *chosen,
                      const char *usual)
{
    return is_among(c->name, false, chosen ? chosen : usual) ||
           (chosen && is_among(thread_name, true, chosen));
}

pq_role pq_role_of_command(const pq_mount_options *options, const char *thread_name, pq_bytes words)
{
    command c = identify(thread_name, words);
    if (arguments_need_sizes(&c))
        return PQ_ROLE_SIZER;
    if (strcmp(c.name, "zsh") == 0 && zsh_reads_sizes(&c))
        return PQ_ROLE_UNKNOWN;
    if (is_chosen(&c, thread_name, options->streamers, STREAMERS))
        return PQ_ROLE_STREAMER;
    if (is_chosen(&c, thread_name, options->listers, LISTERS))
        return PQ_ROLE_LISTER;
    if (strcmp(c.name, "du") == 0)
        return PQ_ROLE_DU;
    return is_among(c.name, false, SHELLS ":test:[") ? PQ_ROLE_TESTER : PQ_ROLE_UNKNOWN;
}

/* A glob can give a program thousands of files, so its arguments are not read again for each. */
static pq_role role_of_long_command(const pq_mount_options *options, pq_cache *cache, pid_t thread,
                                    const char *name, pq_bytes start)
{
    PQ_AUTO_BUFFER pq_buffer key = {0};
    pq_buffer_printf(&key, "role:%d:%s:", (int)thread, name);
    pq_buffer_add(&key, start.data, start.size);
    PQ_AUTO pq_role *role = pq_cache_peek(cache, pq_buffer_bytes(&key));
    if (!role) {
        PQ_AUTO_BUFFER pq_buffer words = {0};
        pq_caller_arguments(thread, SIZE_MAX, &words);
        role = pq_shared_new(sizeof *role, NULL);
        *role = pq_role_of_command(options, name, pq_buffer_bytes(&words));
        pq_cache_put(cache, pq_buffer_bytes(&key), role, key.size);
    }
    return *role;
}

pq_role pq_role_of_caller(const pq_mount_options *options, pq_cache *cache, pid_t thread)
{
    if (options->sizes == PQ_SIZES_STREAM)
        return PQ_ROLE_STREAMER;
    PQ_AUTO_FREE char *name = pq_caller_name(thread);
    if (!name)
        return PQ_ROLE_UNKNOWN;
    PQ_AUTO_BUFFER pq_buffer words = {0};
    pq_caller_arguments(thread, SHORT_COMMAND_BYTES, &words);
    if (words.size == SHORT_COMMAND_BYTES)
        return role_of_long_command(options, cache, thread, name, pq_buffer_bytes(&words));
    return pq_role_of_command(options, name, pq_buffer_bytes(&words));
}
