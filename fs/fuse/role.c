/* A program that is wrongly taken for unknown is only slower. One that is wrongly given a role can
 * give a wrong answer. So in doubt a program is PQ_ROLE_UNKNOWN. */
#include "fuse/role.h"

#include "fuse/caller.h"
#include "fuse/streamers.h"

#define LISTERS "ls:dir:vdir:tree:find:mc:exa:eza:lsd"

enum { SHORT_COMMAND_BYTES = 4096 };

/* As in head -n -5 or --bytes=-1, for which uutils' head seeks by the size. */
static bool head_counts_from_end(const pq_invocation *c)
{
    bool after_option = false;
    for (pq_bytes rest = c->arguments; rest.size;) {
        const char *word = pq_word_take(&rest);
        if (pq_word_matches("-?*-[0-9]*", word) ||
            (after_option && word[strspn(word, " \t")] == '-'))
            return true;
        after_option = pq_word_matches("-*[nc]", word) ||
                       (pq_word_matches("--[lb]*", word) && !strchr(word, '='));
    }
    return false;
}

static bool du_counts_bytes(const pq_invocation *c)
{
    return pq_invocation_has_argument(c, "-[bA]*") ||
           pq_invocation_has_argument(c, "-[!-]*[bA]*") || pq_invocation_has_argument(c, "--ap*") ||
           pq_invocation_has_argument(c, "--by*");
}

/* zsh can read a size itself: with zstat, or with a glob's qualifier, as in *(L+100). A script's
 * text is not in the arguments, so it may do either. */
static bool zsh_reads_sizes(const pq_invocation *c)
{
    bool has_script =
        pq_invocation_has_argument(c, "[!-]*") && !pq_invocation_has_argument(c, "-*c");
    bool sources_script = pq_invocation_has_argument(c, ". *") ||
                          pq_invocation_has_argument(c, "*[ ;&|]. *") ||
                          pq_invocation_has_argument(c, "*source *");
    return has_script || sources_script || pq_invocation_has_argument(c, "*zsh/stat*") ||
           pq_invocation_has_argument(c, "*(*L*)*");
}

static bool arguments_need_sizes(const pq_invocation *c)
{
    if (strcmp(c->name, "head") == 0)
        return !c->arguments_known || head_counts_from_end(c);
    if (strcmp(c->name, "du") == 0)
        return !c->arguments_known || du_counts_bytes(c);
    return strcmp(c->name, "find") == 0 &&
           (!c->arguments_known || pq_invocation_has_argument(c, "-size") ||
            pq_invocation_has_argument(c, "-empty") || pq_invocation_has_argument(c, "-*printf"));
}

/* The user may name a script, which only the thread's name tells. */
static bool is_chosen(const pq_invocation *c, const char *thread_name, const char *chosen)
{
    return chosen && (pq_name_is_among(c->name, false, chosen + (*chosen == '+')) ||
                      pq_name_is_among(thread_name, true, chosen + (*chosen == '+')));
}

/* A list of the user's replaces ours, unless it starts with a plus. */
static bool keeps_usual(const char *chosen)
{
    return !chosen || *chosen == '+';
}

pq_role pq_role_of_command(const pq_mount_options *options, const char *thread_name,
                           const char *executable, pq_bytes words)
{
    pq_invocation c = pq_invocation_identify(thread_name, words);
    if (arguments_need_sizes(&c))
        return PQ_ROLE_SIZER;
    if (strcmp(c.name, "zsh") == 0 && zsh_reads_sizes(&c))
        return PQ_ROLE_UNKNOWN;
    if (is_chosen(&c, thread_name, options->streamers))
        return PQ_ROLE_STREAMER;
    pq_role usual = pq_streamer_role(&c, executable, options->source_is_remote);
    if (usual != PQ_ROLE_UNKNOWN && keeps_usual(options->streamers))
        return usual;
    if (is_chosen(&c, thread_name, options->listers) ||
        (keeps_usual(options->listers) && pq_name_is_among(c.name, false, LISTERS)))
        return PQ_ROLE_LISTER;
    if (strcmp(c.name, "du") == 0)
        return PQ_ROLE_DU;
    return pq_name_is_among(c.name, false, PQ_SHELLS ":test:[") ? PQ_ROLE_TESTER : PQ_ROLE_UNKNOWN;
}

static pq_role role_of_words(const pq_mount_options *options, pid_t thread, const char *name,
                             pq_bytes words)
{
    PQ_AUTO_FREE char *executable = pq_caller_executable(thread);
    const char *mark = executable ? pq_streamer_mark(executable) : NULL;
    bool is_genuine = !mark || pq_caller_executable_has(thread, mark);
    return pq_role_of_command(options, name, is_genuine ? executable : NULL, words);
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
        *role = role_of_words(options, thread, name, pq_buffer_bytes(&words));
        pq_cache_put(cache, pq_buffer_bytes(&key), role, key.size);
    }
    return *role;
}

static pq_role role_of_thread(const pq_mount_options *options, pq_cache *cache, pid_t thread)
{
    PQ_AUTO_FREE char *name = pq_caller_name(thread);
    if (!name)
        return PQ_ROLE_UNKNOWN;
    PQ_AUTO_BUFFER pq_buffer words = {0};
    pq_caller_arguments(thread, SHORT_COMMAND_BYTES, &words);
    if (words.size == SHORT_COMMAND_BYTES)
        return role_of_long_command(options, cache, thread, name, pq_buffer_bytes(&words));
    return role_of_words(options, thread, name, pq_buffer_bytes(&words));
}

pq_role pq_role_of_caller(const pq_mount_options *options, pq_cache *cache, pid_t thread,
                          const pq_node_info *node)
{
    if (options->sizes == PQ_SIZES_STREAM)
        return PQ_ROLE_STREAMER;
    pq_role role = role_of_thread(options, cache, thread);
    /* file knows some binary formats by their end or their size, and a cell may be in any. */
    if (role == PQ_ROLE_SAMPLER && !node->is_row_text)
        return PQ_ROLE_UNKNOWN;
    /* ripgrep overlooks most NULs in a file that it maps, but stops at the first that it reads. */
    if (role == PQ_ROLE_SEARCHER)
        return node->is_jsonl ? PQ_ROLE_STREAMER : PQ_ROLE_UNKNOWN;
    return role;
}
