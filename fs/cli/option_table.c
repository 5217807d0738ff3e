/* Every option of -o, and how its value is read. The man page and the completions list the same
 * names, and a test holds them to it. */
#include <limits.h>
#include <math.h>
#include <strings.h>

#include "base/ascii.h"
#include "cli/options.h"
#include "cli/quantity.h"
#include "query/nearest.h"

enum { MOST_THREADS = 256 };

typedef struct {
    const char *word;
    int value;
} choice;

typedef struct option option;
typedef pq_status reader(const option *self, const char *text, void *field, pq_error *err);

struct option {
    const char *name;
    reader *read; /* NULL for a flag */
    size_t offset;
    uint64_t least;        /* of a size */
    const choice *choices; /* ended by a NULL word */
};

static pq_status read_text(const option *self, const char *text, void *field, pq_error *err)
{
    (void)self, (void)err;
    *(const char **)field = text;
    return PQ_OK;
}

static pq_status read_name(const option *self, const char *text, void *field, pq_error *err)
{
    return *text ? read_text(self, text, field, err) : pq_fail(err, PQ_INVALID, "it is empty");
}

static pq_status read_size(const option *self, const char *text, void *field, pq_error *err)
{
    uint64_t *bytes = field;
    if (!pq_parse_size(text, bytes))
        return pq_fail(err, PQ_INVALID, "expected a size, such as 512K, 256M or 1.5G");
    if (*bytes >= self->least)
        return PQ_OK;
    if (self->least == PQ_MIB)
        return pq_fail(err, PQ_INVALID, "the least is 1M, and a number with no unit is bytes");
    return pq_fail(err, PQ_INVALID, "it must be more than 0");
}

static pq_status read_seconds(const option *self, const char *text, void *field, pq_error *err)
{
    (void)self;
    if (!pq_parse_seconds(text, field))
        return pq_fail(err, PQ_INVALID, "expected a time, such as 30, 0.5s or 5m");
    return PQ_OK;
}

static pq_status read_timeout(const option *self, const char *text, void *field, pq_error *err)
{
    double seconds;
    PQ_TRY(read_seconds(self, text, &seconds, err));
    if (seconds == 0)
        return pq_fail(err, PQ_INVALID, "it must be more than 0");
    *(unsigned *)field = (unsigned)fmin(ceil(seconds), INT_MAX / 1000);
    return PQ_OK;
}

static pq_status read_threads(const option *self, const char *text, void *field, pq_error *err)
{
    (void)self;
    uint64_t count;
    if (!pq_parse_count(text, &count) || count < 1 || count > MOST_THREADS)
        return pq_fail(err, PQ_INVALID, "expected a number from 1 to %d", MOST_THREADS);
    *(unsigned *)field = (unsigned)count;
    return PQ_OK;
}

/* The field is a uid_t or a gid_t, whose last value means nobody at all. */
static pq_status read_id(const option *self, const char *text, void *field, pq_error *err)
{
    (void)self;
    uint64_t id;
    if (!pq_parse_count(text, &id) || id >= (id_t)-1)
        return pq_fail(err, PQ_INVALID, "expected a number, as id -u or id -g prints");
    *(id_t *)field = (id_t)id;
    return PQ_OK;
}

static const choice *find_choice(const choice *choices, const char *text)
{
    pq_bytes word = pq_bytes_trim(pq_bytes_of(text));
    for (; choices->word; choices++)
        if (pq_bytes_is_any_case(word, choices->word))
            return choices;
    return NULL;
}

/* The field is an enum, which is as wide as an int. */
static pq_status read_choice(const option *self, const char *text, void *field, pq_error *err)
{
    const choice *found = find_choice(self->choices, text);
    if (found) {
        memcpy(field, &found->value, sizeof found->value);
        return PQ_OK;
    }
    PQ_AUTO_BUFFER pq_buffer words = {0};
    for (const choice *each = self->choices; each->word; each++) {
        const char *before = each == self->choices ? "" : each[1].word ? ", " : " or ";
        pq_buffer_printf(&words, "%s%s", before, each->word);
    }
    return pq_fail(err, PQ_INVALID, "expected %s", pq_buffer_text(&words));
}

/* One of two words, for a field that is a bool. */
static pq_status read_either(const option *self, const char *text, void *field, pq_error *err)
{
    int value;
    PQ_TRY(read_choice(self, text, &value, err));
    *(bool *)field = value;
    return PQ_OK;
}

static pq_status read_delimiter(const option *self, const char *text, void *field, pq_error *err)
{
    const choice *named = find_choice(self->choices, text);
    if (!named && (strlen(text) != 1 || (uint8_t)*text >= 0x80))
        return pq_fail(err, PQ_INVALID, "expected one ASCII character, or tab");
    if (!named && strchr("\"\r\n", *text))
        return pq_fail(err, PQ_INVALID, "a quote or a line end cannot part the cells of a CSV");
    *(char *)field = (char)(named ? named->value : *text);
    return PQ_OK;
}

static const choice delimiters[] = {{"tab", '\t'},
                                    {"\\t", '\t'},
                                    {"comma", ','},
                                    {"space", ' '},
                                    {"semicolon", ';'},
                                    {"pipe", '|'},
                                    {0}};
static const choice binary_forms[] = {{"text", false}, {"hex", true}, {0}};
static const choice type_sources[] = {{"meant", false}, {"stored", true}, {0}};
static const choice schemas[] = {{"union", false}, {"first", true}, {0}};
static const choice table_formats[] = {{"auto", false}, {"none", true}, {0}};
static const choice size_policies[] = {
    {"auto", PQ_SIZES_AUTO}, {"exact", PQ_SIZES_EXACT}, {"stream", PQ_SIZES_STREAM}, {0}};
static const choice codecs[] = {
    {"zstd", PQ_ZSTD}, {"snappy", PQ_SNAPPY}, {"gzip", PQ_GZIP}, {"none", PQ_UNCOMPRESSED}, {0}};

#define AT(member) .offset = offsetof(pq_options, member)

static const option table[] = {
    {"delimiter", read_delimiter, AT(tree.text.delimiter), .choices = delimiters},
    {"noheader", NULL, AT(tree.text.no_header)},
    {"null", read_text, AT(tree.text.null_text)},
    {"binary", read_either, AT(tree.text.binary_hex), .choices = binary_forms},
    {"spreadsheet", NULL, AT(tree.text.spreadsheet)},
    {"types", read_either, AT(settings.stored_types), .choices = type_sources},

    {"sizes", read_choice, AT(mount.sizes), .choices = size_policies},
    {"streamers", read_text, AT(mount.streamers)},
    {"listers", read_text, AT(mount.listers)},
    {"max_measure", read_size, AT(settings.max_measure_bytes)},
    {"ttl", read_seconds, AT(tree.ttl_seconds)},
    {"allow_other", NULL, AT(mount.allow_other)},
    {"allow_root", NULL, AT(mount.allow_root)},
    {"auto_unmount", NULL, AT(mount.auto_unmount)},
    {"uid", read_id, AT(mount.uid)},
    {"gid", read_id, AT(mount.gid)},
    {"fsname", read_name, AT(mount.name)},
    {"debug", NULL, AT(mount.debug)},

    {"memory", read_size, AT(settings.memory_bytes), .least = PQ_MIB},
    {"max_page", read_size, AT(settings.max_page_bytes), .least = 1},
    {"threads", read_threads, AT(settings.threads)},
    {"cache_dir", read_name, AT(cache_dir)},
    {"cache_size", read_size, AT(cache_bytes)},
    {"nocache", NULL, AT(no_cache)},

    {"noprune", NULL, AT(settings.no_prune)},
    {"schema", read_either, AT(tree.dataset.schema_first), .choices = schemas},
    {"skip_bad_files", NULL, AT(tree.dataset.skip_bad_files)},
    {"table_format", read_either, AT(settings.ignores_logs), .choices = table_formats},
    {"external_paths", NULL, AT(tree.external_paths)},

    {"timeout", read_timeout, AT(tree.store.timeout_seconds)},
    {"header_file", read_name, AT(tree.store.header_file)},
    {"ca_file", read_name, AT(tree.store.ca_file)},
    {"endpoint", read_name, AT(tree.store.endpoint)},
    {"region", read_name, AT(tree.store.region)},
    {"profile", read_name, AT(tree.store.profile)},
    {"warehouse", read_name, AT(tree.store.warehouse)},
    {"catalog_prefix", read_name, AT(tree.store.catalog_prefix)},
    {"no_sign_request", NULL, AT(tree.store.no_sign_request)},
    {"share_machine_role", NULL, AT(tree.store.share_machine_role)},

    {"key_file", read_name, AT(keys.key_file)},
    {"key_command", read_name, AT(keys.key_command)},
    {"aad_prefix", read_name, AT(keys.aad_prefix)},
    {"trust_footer", NULL, AT(keys.trusts_footers)},
    {"decrypt", NULL, AT(may_decrypt)},

    {"codec", read_choice, AT(tree.writer.codec), .choices = codecs},
    {"row_group_size", read_size, AT(tree.writer.row_group_bytes), .least = 1},
    {"page_size", read_size, AT(tree.writer.page_bytes), .least = 1},
    {"bloom", read_name, AT(tree.writer.bloom_columns)},
};

/* mount(8) passes these on from fstab. They are meant for other programs, or say nothing about
 * files that cannot be written, executed or touched. So do all that start with "x-". */
static const char *const of_mount[] = {
    "ro",       "rw",         "defaults",   "auto",
    "noauto",   "nofail",     "_netdev",    "user",
    "users",    "nouser",     "owner",      "group",
    "comment",  "dev",        "nodev",      "suid",
    "nosuid",   "exec",       "noexec",     "atime",
    "noatime",  "relatime",   "norelatime", "strictatime",
    "diratime", "nodiratime", "lazytime",   "nolazytime",
    "sync",     "async",      "dirsync",    "default_permissions",
};

static pq_status set(pq_options *options, const option *which, const char *value, pq_error *err)
{
    void *field = (char *)options + which->offset;
    if (!which->read && value)
        return pq_fail(err, PQ_INVALID, "-o %s takes no value", which->name);
    if (!which->read) {
        *(bool *)field = true;
        return PQ_OK;
    }
    if (!value)
        return pq_fail(err, PQ_INVALID, "-o %s needs a value: -o %s=...", which->name, which->name);
    if (which->read(which, value, field, err) != PQ_OK)
        return pq_fail_at(err, "-o %s=%s", which->name, value);
    return PQ_OK;
}

pq_status pq_options_set(pq_options *options, const char *name, const char *value, pq_error *err)
{
    pq_nearest nearest = {.typed = pq_bytes_of(name)};
    for (size_t i = 0; i < PQ_COUNT(table); i++) {
        if (strcmp(name, table[i].name) == 0)
            return set(options, &table[i], value, err);
        pq_nearest_offer(&nearest, table[i].name);
    }
    for (size_t i = 0; i < PQ_COUNT(of_mount); i++) {
        if (strcmp(name, of_mount[i]) == 0)
            return PQ_OK;
        pq_nearest_offer(&nearest, of_mount[i]);
    }
    if (strncasecmp(name, "x-", 2) == 0)
        return PQ_OK;
    if (nearest.name)
        return pq_fail(err, PQ_NOT_FOUND, "unknown option %s; did you mean -o %s?", name,
                       nearest.name);
    return pq_fail(err, PQ_NOT_FOUND, "unknown option %s; man parquetfs lists them all", name);
}
