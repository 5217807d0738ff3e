#include "cli/options.h"

#include <getopt.h>
#include <unistd.h>

#include "query/nearest.h"

enum { OPERAND = 1, FORCE = 256, COMPLETE };

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"foreground", no_argument, NULL, 'f'},
    {"debug", no_argument, NULL, 'd'},
    {"force", no_argument, NULL, FORCE},
    {"complete", no_argument, NULL, COMPLETE},
    {0},
};

/* Takes the text up to the next comma. Only "\," is an escape, so that null=\N needs none. */
static char *take_item(const char **list, pq_arena *arena)
{
    static const char comma_as_delimiter[] = "delimiter=,";
    const char *at = *list + strspn(*list, " ");
    PQ_AUTO_BUFFER pq_buffer item = {0};
    size_t length = sizeof comma_as_delimiter - 1;
    if (strncmp(at, comma_as_delimiter, length) == 0 && (!at[length] || at[length] == ',')) {
        pq_buffer_add(&item, at, length);
        at += length;
    }
    for (; *at && *at != ','; at++) {
        at += at[0] == '\\' && at[1] == ',';
        pq_buffer_add_byte(&item, (uint8_t)*at);
    }
    *list = at + (*at == ',');
    return pq_arena_copy(arena, pq_buffer_bytes(&item));
}

/* Cuts "name=value" in two, and gives the value or NULL. */
static char *split_item(char *item)
{
    char *end = item + strcspn(item, "=");
    char *value = *end ? end + 1 : NULL;
    while (end > item && end[-1] == ' ')
        end--;
    *end = '\0';
    return value;
}

static pq_status set_list(pq_options *options, const char *list, pq_error *err)
{
    for (const char *previous = ""; *list;) {
        char *name = take_item(&list, &options->strings);
        const char *value = split_item(name);
        if (!*name && !value)
            continue;
        pq_status status = pq_options_set(options, name, value, err);
        bool after_list = strcmp(previous, "bloom") == 0 || strcmp(previous, "streamers") == 0 ||
                          strcmp(previous, "listers") == 0;
        if (status == PQ_NOT_FOUND && after_list && !value)
            return pq_fail(err, status, "unknown option %s; the names in -o %s take colons: %s=a:b",
                           name, previous, previous);
        PQ_TRY(status);
        previous = name;
    }
    return PQ_OK;
}

/* People write --memory=1G, and --no-header. */
static pq_status refuse_long_option(pq_options *options, const char *word, pq_error *err)
{
    char *name = pq_arena_copy(&options->strings, pq_bytes_of(word + 2));
    split_item(name);
    if (pq_options_set(options, name, NULL, err) != PQ_NOT_FOUND)
        return pq_fail(err, PQ_INVALID, "unknown option --%s; did you mean -o %s?", name, name);
    pq_nearest nearest = {.typed = pq_bytes_of(name)};
    for (const struct option *each = long_options; each->name; each++)
        pq_nearest_offer(&nearest, each->name);
    if (nearest.name && nearest.edits <= 2)
        return pq_fail(err, PQ_INVALID, "unknown option --%s; did you mean --%s?", name,
                       nearest.name);
    return pq_error_status(err);
}

static pq_status take_word(pq_options *options, int code, const char *word, pq_error *err)
{
    switch (code) {
    case OPERAND: options->operands[options->operand_count++] = optarg; break;
    case 'h': options->help = true; break;
    case 'V': options->version = true; break;
    case 'f': options->foreground = true; break;
    case 'd': options->mount.debug = true; break;
    case 's': options->settings.threads = 1; break;
    case 'l': options->long_listing = true; break;
    case COMPLETE: options->complete = true; break;
    case FORCE: options->force = true; break;
    case 'o': return set_list(options, optarg, err);
    case ':': return pq_fail(err, PQ_INVALID, "-o needs an option after it");
    default:
        if (strncmp(word, "--", 2) == 0)
            return refuse_long_option(options, word, err);
        return pq_fail(err, PQ_INVALID, "unknown option -%c; see parquetfs --help", optopt);
    }
    return PQ_OK;
}

/* What follows from the options together, whatever their order. */
static pq_status reconcile(pq_options *options, pq_error *err)
{
    options->foreground |= options->mount.debug;
    options->no_cache |= options->cache_bytes == 0;
    options->keys.timeout_seconds = options->tree.store.timeout_seconds;

    /* A null is written bare, so it must not need quoting. */
    const pq_text_options *text = &options->tree.text;
    const char special[] = {text->delimiter ? text->delimiter : ',', '"', '\r', '\n', '\0'};
    if (text->null_text && strpbrk(text->null_text, special))
        return pq_fail(err, PQ_INVALID,
                       "-o null=%s: it cannot hold the delimiter, a quote or a line end",
                       text->null_text);
    return PQ_OK;
}

pq_status pq_options_parse(int argc, char *const *argv, pq_options *out, pq_error *err)
{
    *out = (pq_options){
        .tree = {.writer = PQ_WRITER_DEFAULTS, .ttl_seconds = -1},
        .settings = {.max_measure_bytes = 1024 * PQ_MIB},
        .cache_bytes = 2048 * PQ_MIB,
        .mount = {.uid = getuid(), .gid = getgid()},
    };
    out->operands = pq_arena_alloc(&out->strings, (size_t)argc, sizeof *out->operands);

    /* "-" keeps the words in order, and ":" leaves the messages to us. */
    optind = 0;
    for (int code, at = 1; (code = getopt_long(argc, argv, "-:hVfdlso:", long_options, NULL)) != -1;
         at = optind)
        PQ_TRY(take_word(out, code, argv[at], err));
    while (optind < argc)
        out->operands[out->operand_count++] = argv[optind++];
    return reconcile(out, err);
}

void pq_options_free(pq_options *options)
{
    pq_arena_free(&options->strings);
}
