#include "store/source.h"

#include <sys/stat.h>

#include "base/ascii.h"
#include "store/cloud.h"
#include "store/http/url.h"
#include "store/lexer.h"
#include "store/path.h"

#define FILE_SCHEME "file://"

char *pq_source_url(const char *source)
{
    PQ_AUTO_FREE char *pasted = pq_lex_copy(pq_bytes_trim(pq_bytes_of(source)));
    size_t scheme = strspn(pasted, PQ_SCHEME_LETTERS);
    return scheme && pq_lex_starts(pasted + scheme, "://") ? PQ_STEAL(pasted) : NULL;
}

bool pq_source_is_remote(const char *source)
{
    PQ_AUTO_FREE char *url = pq_source_url(source);
    return url && !pq_lex_starts(url, FILE_SCHEME "/");
}

static char *decode(pq_bytes text)
{
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode(text, &decoded);
    return pq_strdup(pq_buffer_text(&decoded));
}

char *pq_source_local_path(const char *source)
{
    PQ_AUTO_FREE char *url = pq_source_url(source);
    return url ? decode(pq_bytes_of(url + strlen(FILE_SCHEME))) : pq_strdup(source);
}

bool pq_source_has_bare_paths(const char *source)
{
    PQ_AUTO_FREE char *url = pq_source_url(source);
    return url && (pq_cloud_of_url(url) || pq_lex_starts(url, "hf:"));
}

/* Whether a field after `mark` is named sig, or ends in "signature" in any case. */
static bool has_signature(const char *mark)
{
    for (; mark; mark = strpbrk(mark + 1, "?&")) {
        const char *end = mark + 1 + strcspn(mark + 1, "=/?&");
        size_t length = (size_t)(end - mark) - 1, word = strlen("signature");
        if (pq_lex_starts(mark + 1, "sig=") ||
            (length >= word && pq_lex_starts(end - word, "signature=")))
            return true;
    }
    return false;
}

/* Where a URL's path ends, and any query starts. In a bare path a question mark is a wildcard, so
 * a query that was pasted there is told by its signature. */
static const char *path_end(const char *url)
{
    if (!pq_source_has_bare_paths(url))
        return url + strcspn(url, "?#");
    const char *mark = strchr(url, '?');
    return has_signature(mark) ? mark : url + strlen(url);
}

pq_status pq_source_check(const char *source, pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_source_url(source);
    if (!pq_source_has_bare_paths(source) || !*path_end(url))
        return PQ_OK;
    if (pq_cloud_of_url(url) == PQ_AZURE_CLOUD)
        return pq_fail(err, PQ_INVALID,
                       "SOURCE ends in a SAS, where ps would show it to every user: put it in "
                       "AZURE_STORAGE_SAS_TOKEN");
    return pq_fail(err, PQ_INVALID,
                   "SOURCE ends in a signature, which only its https:// URL can have");
}

char *pq_source_public_name(const char *source)
{
    PQ_AUTO_FREE char *url = pq_source_url(source);
    if (!url)
        return pq_path_absolute(source);
    const char *authority = strstr(url, "://") + strlen("://");
    const char *at_sign = memrchr(authority, '@', (size_t)(pq_url_after_host(url) - authority));
    /* In Azure's URLs a container stands where a user would. */
    bool has_user =
        at_sign && !(pq_cloud_of_url(url) == PQ_AZURE_CLOUD && strpbrk(authority, ":@") == at_sign);
    const char *rest = has_user ? at_sign + 1 : authority;
    return pq_format("%.*s%.*s", (int)(authority - url), url, (int)(path_end(url) - rest), rest);
}

static bool is_local_directory(const char *text, const char *end)
{
    PQ_AUTO_FREE char *path = pq_format("%.*s", (int)(end - text), text);
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The first component with a wildcard, between `path` and `end`; or NULL. In a local path, the name
 * of a directory that exists is no pattern, whatever it holds. */
static const char *find_pattern(const char *path, const char *end, bool is_local)
{
    for (const char *at = path, *stop; at < end; at = stop + 1) {
        stop = PQ_MIN(strchrnul(at, '/'), end);
        if (at + strcspn(at, PQ_WILDCARDS) < stop && !(is_local && is_local_directory(path, stop)))
            return at;
    }
    return NULL;
}

/* The run of key=value directories that ends at `pattern`. */
static pq_bytes partitions_before(const char *path, const char *pattern)
{
    const char *start = pattern;
    while (start > path) {
        const char *slash = memrchr(path, '/', (size_t)(start - 1 - path));
        const char *name = slash ? slash + 1 : path;
        if (name + 1 < start && !memchr(name + 1, '=', (size_t)(start - name - 1)))
            break;
        start = name;
    }
    start += strspn(start, "/");
    return (pq_bytes){(const uint8_t *)start, (size_t)(pattern - PQ_MIN(start, pattern))};
}

/* A wildcard that a URL spells as %XX stands for itself. */
static char *decode_pattern(pq_bytes text)
{
    PQ_AUTO_BUFFER pq_buffer guarded = {0};
    for (size_t i = 0; i < text.size; i++) {
        const char *at = (const char *)text.data + i;
        if (pq_lex_starts(at, "%2A") || pq_lex_starts(at, "%3F") || pq_lex_starts(at, "%5B")) {
            pq_buffer_printf(&guarded, "[%.3s]", at);
            i += 2;
        } else {
            pq_buffer_add_byte(&guarded, text.data[i]);
        }
    }
    return decode(pq_buffer_bytes(&guarded));
}

char *pq_source_split_glob(const char *source, size_t literal_bytes, pq_source_glob *out)
{
    bool is_local = !pq_source_is_remote(source);
    PQ_AUTO_FREE char *text = is_local ? pq_source_local_path(source) : pq_source_url(source);
    bool is_web = !is_local && !pq_source_has_bare_paths(text);
    const char *path = is_local ? text : pq_url_after_host(text);
    const char *end = is_local ? path + strlen(path) : path_end(text);
    const char *pattern = find_pattern(PQ_MAX(path, text + literal_bytes), end, is_local);
    if (!pattern)
        return NULL;

    pq_bytes rest = {(const uint8_t *)pattern, (size_t)(end - pattern)};
    pq_bytes partitions = partitions_before(path, pattern);
    out->pattern = is_web ? decode_pattern(rest) : pq_lex_copy(rest);
    out->partitions = is_web ? decode(partitions) : pq_lex_copy(partitions);
    return pattern == text ? pq_strdup(".") : pq_format("%.*s%s", (int)(pattern - text), text, end);
}

char *pq_source_climb(const char *source, unsigned levels, char **below)
{
    __attribute__((cleanup(pq_source_glob_free))) pq_source_glob glob = {0};
    PQ_AUTO_FREE char *above_pattern = pq_source_split_glob(source, 0, &glob);
    return above_pattern ? NULL : pq_source_climb_literally(source, levels, below);
}

char *pq_source_climb_literally(const char *source, unsigned levels, char **below)
{
    bool is_local = !pq_source_is_remote(source);
    PQ_AUTO_FREE char *typed = is_local ? pq_source_local_path(source) : pq_source_url(source);
    PQ_AUTO_FREE char *absolute = is_local ? pq_path_absolute(typed) : NULL;
    PQ_AUTO_FREE char *text = is_local ? pq_path_tidy(absolute) : PQ_STEAL(typed);
    bool is_web = !is_local && !pq_source_has_bare_paths(text);
    const char *path = is_local ? text : pq_url_after_host(text);
    const char *end = is_local ? path + strlen(path) : path_end(text), *slash = end;
    for (; levels && slash; levels--)
        slash = memrchr(path, '/', (size_t)(slash - path));
    if (!slash)
        return NULL;
    pq_bytes rest = {(const uint8_t *)slash + 1, (size_t)(end - slash - 1)};
    *below = is_web ? decode(rest) : pq_lex_copy(rest);
    return pq_format("%.*s%s", (int)(slash + 1 - text), text, end);
}

void pq_source_glob_free(pq_source_glob *glob)
{
    free(glob->pattern);
    free(glob->partitions);
}
