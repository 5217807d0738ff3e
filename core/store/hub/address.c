#include "store/hub/address.h"

#include "base/ascii.h"
#include "store/environment.h"
#include "store/http/headers.h"
#include "store/http/url.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define CONVERTED "refs/convert/parquet"

static bool take_prefix(const char **text, const char *prefix)
{
    bool there = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += there ? strlen(prefix) : 0;
    return there;
}

static bool take_name(const char **text)
{
    size_t length = **text == '.' ? 0 : strspn(*text, NAME_LETTERS);
    *text += length;
    return length > 0;
}

/* A revision ends at a slash, except the two kinds that the Hub itself makes. Others that hold a
 * slash are written with %2F. */
static char *take_revision(const char **text)
{
    if (!take_prefix(text, "@"))
        return pq_strdup("main");
    const char *start = *text;
    if (!take_prefix(text, "refs/convert/"))
        take_prefix(text, "refs/pr/");
    *text += strcspn(*text, "/");
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode((pq_bytes){(const uint8_t *)start, (size_t)(*text - start)}, &decoded);
    const char *revision = pq_buffer_text(&decoded);
    return pq_strdup(strcmp(revision, "~parquet") == 0 ? CONVERTED : revision);
}

static char *token_path(void)
{
    const char *path = pq_environment("HF_TOKEN_PATH"), *home = pq_environment("HF_HOME");
    if (path)
        return pq_path_of_setting(path);
    PQ_AUTO_FREE char *folder = home ? pq_path_of_setting(home) : pq_path_cache_home("huggingface");
    return folder ? pq_path_join(folder, "token") : NULL;
}

static pq_status fail_form(pq_error *err)
{
    return pq_fail(err, PQ_INVALID, "SOURCE must be hf://datasets/OWNER/NAME[@REVISION][/PATH]");
}

pq_status pq_hub_address_find(const char *source, const pq_store_options *options,
                              pq_hub_address *out, pq_error *err)
{
    const char *at = source + strlen("hf://");
    if (take_prefix(&at, "buckets/"))
        return pq_fail(err, PQ_UNSUPPORTED, "hf://buckets is not supported, only repositories");
    out->kind = "models";
    if (take_prefix(&at, "datasets/"))
        out->kind = "datasets";
    else if (take_prefix(&at, "spaces/"))
        out->kind = "spaces";
    else
        take_prefix(&at, "models/");

    const char *repository = at;
    if (!take_name(&at) || !take_prefix(&at, "/") || !take_name(&at))
        return fail_form(err);
    out->repository = pq_format("%.*s", (int)(at - repository), repository);
    out->revision = take_revision(&at);
    if (!*out->revision || (*at && *at != '/'))
        return fail_form(err);
    at += strspn(at, "/");
    size_t length = strlen(at);
    out->is_directory = !length || at[length - 1] == '/';
    while (length && at[length - 1] == '/')
        length--;
    out->path = pq_format("%.*s", (int)length, at);

    out->token_path = token_path();
    const char *endpoint = options->endpoint ? options->endpoint : pq_environment("HF_ENDPOINT");
    return pq_url_endpoint(endpoint ? endpoint : "https://huggingface.co", &out->endpoint, err);
}

void pq_hub_address_free(pq_hub_address *address)
{
    free(address->endpoint);
    free(address->repository);
    free(address->revision);
    free(address->path);
    free(address->token_path);
}

pq_status pq_hub_token_find(const pq_hub_address *address, char **token, pq_error *err)
{
    const char *given = pq_environment("HF_TOKEN");
    if (!given)
        given = pq_environment("HUGGING_FACE_HUB_TOKEN");
    const char *path = given ? NULL : address->token_path;
    PQ_AUTO_BUFFER pq_buffer saved = {0};
    pq_status status = path ? pq_settings_file_read(path, &saved, err) : PQ_OK;
    if (status != PQ_OK && status != PQ_NOT_FOUND)
        return status;
    pq_bytes text = pq_bytes_trim(given ? pq_bytes_of(given) : pq_buffer_bytes(&saved));
    if (!pq_header_value_is_safe(text))
        return pq_fail(err, PQ_INVALID, "%s must hold a token on one line",
                       path ? path : "HF_TOKEN");
    *token = text.size ? pq_lex_copy(text) : NULL;
    return PQ_OK;
}
