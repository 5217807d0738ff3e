/* To be here a program must ignore the size, fail with a message if a read fails, and be no slower
 * for reading past the page cache. tests/mount/test_streamers.py and `scripts/bench programs` show
 * that, and docs/semantics.md says why others are missing. */
#include "fuse/streamers.h"

#include "fuse/sed.h"

#define IN_ANY_FORM "cat:grep:head"

/* Each list has colons between. */
typedef struct {
    const char *names;
    const char *executables; /* NULL for the name itself, or `coreutils` */
    const char *mark;        /* see pq_streamer_mark() */
    pq_role role;
    /* It reads a little at a time. Each read of a streamer is a request to the
     * mount, and so many cost more than measuring a local file does. */
    bool small_reads;
    /* The only options allowed, unless `letters` is NULL. As for getopt(), a colon follows a letter
     * that takes a value. */
    const char *letters, *long_options;
    bool (*is_safe)(const pq_invocation *command); /* a further condition, if not NULL */
} program;

/* With more to print, wc makes its columns as wide as the size. */
static bool wc_prints_one_count(const pq_invocation *command)
{
    size_t options = 0, files = 0;
    for (pq_bytes rest = command->arguments; rest.size;) {
        const char *word = pq_word_take(&rest);
        if (pq_word_matches("-[!-]?*", word))
            return false;
        options += pq_word_matches("-?*", word) && strcmp(word, "--") != 0;
        files += !pq_word_matches("-?*", word);
    }
    return options == 1 && files == 1;
}

/* With getline, ENDFILE or PROCINFO, gawk may go on after a read that fails. With @load or @include
 * it can ask for a size. */
static bool awk_is_simple(const pq_invocation *command)
{
    return !pq_invocation_has_argument(command, "*getline*") &&
           !pq_invocation_has_argument(command, "*ENDFILE*") &&
           !pq_invocation_has_argument(command, "*PROCINFO*") &&
           !pq_invocation_has_argument(command, "*@*");
}

static const program programs[] = {
    {.names = "cut:paste:uniq:nl:base64",
     .mark = "coreutils",
     .role = PQ_ROLE_STREAMER,
     .small_reads = true},
    {.names = "sed",
     .mark = "bug-sed@gnu.org",
     .role = PQ_ROLE_STREAMER,
     .small_reads = true,
     .is_safe = pq_sed_is_simple},
    {.names = "awk:gawk:mawk",
     .executables = "gawk:mawk",
     .role = PQ_ROLE_STREAMER,
     .small_reads = true,
     .letters = "F:v:",
     .long_options = "",
     .is_safe = awk_is_simple},
    {.names = "md5sum:sha1sum:sha224sum:sha256sum:sha384sum:sha512sum:b2sum",
     .mark = "coreutils",
     .role = PQ_ROLE_STREAMER,
     .small_reads = true},
    {.names = "wc",
     .mark = "coreutils",
     .role = PQ_ROLE_STREAMER,
     .letters = "l",
     .long_options = "lines",
     .is_safe = wc_prints_one_count},
    {.names = "xz",
     .mark = "liblzma",
     .role = PQ_ROLE_STREAMER,
     .small_reads = true,
     .letters = "0123456789cekqzT:",
     .long_options = "stdout:keep:compress:extreme:fast:best:threads"},
    {.names = "bzip2",
     .mark = "libbz2",
     .role = PQ_ROLE_STREAMER,
     .small_reads = true,
     .letters = "123456789ckqz",
     .long_options = "stdout:keep:compress:fast:best"},
    {.names = "lz4",
     .role = PQ_ROLE_STREAMER,
     .letters = "0123456789ckqz",
     .long_options = "stdout:keep:compress:fast:best"},
    {.names = "file",
     .mark = "libmagic",
     .role = PQ_ROLE_SAMPLER,
     .letters = "bhiLN",
     .long_options = "brief:dereference:mime:mime-type:mime-encoding:no-pad"},
    {.names = "rg",
     .role = PQ_ROLE_SEARCHER,
     .letters = "0abcFHhIiLlNnoPpqSsuvwxA:B:C:e:f:g:j:M:m:r:T:t:",
     .long_options =
         "after-context:before-context:byte-offset:case-sensitive:color:column:context:count:"
         "count-matches:file:files-with-matches:files-without-match:fixed-strings:glob:heading:"
         "hidden:ignore-case:invert-match:line-number:line-regexp:max-columns:max-count:"
         "no-filename:no-heading:no-ignore:no-line-number:only-matching:pcre2:quiet:regexp:replace:"
         "smart-case:sort:text:threads:type:vimgrep:with-filename:word-regexp"},
};

static bool letters_are_among(const char *letters, const char *known)
{
    for (; *letters; letters++) {
        const char *found = *letters == ':' ? NULL : strchr(known, *letters);
        if (!found || found[1] == ':')
            return found != NULL;
    }
    return true;
}

/* A value, or a word after "--", may be taken for an option, which can only make the answer no. */
static bool options_are_known(const program *known, const pq_invocation *command)
{
    for (pq_bytes rest = command->arguments; rest.size;) {
        const char *word = pq_word_take(&rest);
        if (pq_word_matches("--?*", word)) {
            PQ_AUTO_FREE char *name = pq_format("%.*s", (int)strcspn(word + 2, "="), word + 2);
            if (!pq_name_is_among(name, false, known->long_options))
                return false;
        } else if (pq_word_matches("-[!-]*", word) &&
                   !letters_are_among(word + 1, known->letters)) {
            return false;
        }
    }
    return true;
}

static bool arguments_are_safe(const program *known, const pq_invocation *command)
{
    return command->arguments_known && (!known->letters || options_are_known(known, command)) &&
           (!known->is_safe || known->is_safe(command));
}

/* Not a script of the same name, and not BusyBox or Toybox, many of whose programs take a read that
 * fails for the end of the file. */
static bool runs_as_itself(const program *known, const pq_invocation *command,
                           const char *executable)
{
    if (known->executables)
        return pq_name_is_among(executable, false, known->executables);
    return strcmp(executable, command->name) == 0 || strcmp(executable, "coreutils") == 0;
}

static const program *find_program(const char *name)
{
    for (size_t i = 0; i < PQ_COUNT(programs); i++)
        if (pq_name_is_among(name, false, programs[i].names))
            return &programs[i];
    return NULL;
}

const char *pq_streamer_mark(const char *executable)
{
    const program *known = find_program(executable);
    return known ? known->mark : NULL;
}

pq_role pq_streamer_role(const pq_invocation *command, const char *executable,
                         bool source_is_remote)
{
    if (pq_name_is_among(command->name, false, IN_ANY_FORM))
        return PQ_ROLE_STREAMER;
    const program *known = find_program(command->name);
    if (!known || !executable || !runs_as_itself(known, command, executable))
        return PQ_ROLE_UNKNOWN;
    /* uutils' wc has small reads too. */
    bool small_reads = known->small_reads || strcmp(executable, "coreutils") == 0;
    if (small_reads && !source_is_remote)
        return PQ_ROLE_UNKNOWN;
    return arguments_are_safe(known, command) ? known->role : PQ_ROLE_UNKNOWN;
}
