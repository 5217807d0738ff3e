/* Learning a remote file's size and version. HEAD is refused by presigned URLs, and the footer is
 * wanted anyway, so the one request is for the last bytes. Servers that lack such suffix ranges
 * answer in many ways; for those, a request for the first byte gives the size, and a third request
 * the tail. Only a server that answers that with the whole file is taken to ignore Range. */
#include <inttypes.h>
#include <stdio.h>

#include "store/filename.h"
#include "store/http/url.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/remote/remote.h"

typedef struct {
    pq_remote *remote;
    const char *path, *target;
    const pq_cancel *cancel;
    pq_reply reply;
    uint64_t tail_offset; /* in the last step */
} probe;

static bool adds_slash(void *context, const pq_reply *redirect)
{
    (void)context;
    const char *to = redirect->redirect;
    return to[strcspn(to, "?") - 1] == '/' && pq_url_same_name(redirect->url, to);
}

static bool is_whole(const pq_reply *reply)
{
    return reply->status == 200 && !pq_reply_header(reply, "Content-Range");
}

static pq_piece tail_of(uint64_t size)
{
    uint64_t length = PQ_MIN(size, PQ_TAIL_BYTES);
    return (pq_piece){size - length, length};
}

/* Whether the body is the file's tail. If so, this gives the file's size. */
static bool holds_tail(const pq_reply *reply, uint64_t *size)
{
    pq_content_range range;
    pq_error unused;
    *size = reply->received;
    if (is_whole(reply))
        return !reply->cut;
    if (!pq_reply_succeeded(reply) || !pq_reply_range(reply, &range))
        return false;
    *size = range.total;
    return pq_remote_check_range(reply, tail_of(range.total), &unused) == PQ_OK;
}

/* No range fits an empty file. MinIO says so with a 206 for "bytes 0--1/0". */
static bool says_empty(const pq_reply *reply)
{
    const char *range = pq_reply_header(reply, "Content-Range");
    const char *total = range ? strchr(range, '/') : NULL;
    return total && strcmp(total, "/0") == 0;
}

/* A login or a portal may answer for any file, with a 200. Some scripts label binary files as HTML,
 * so the body is checked too. A page that may really be the file is left for its reader to
 * judge. */
static bool is_other_page(const probe *self, const pq_reply *reply)
{
    pq_bytes body = pq_buffer_bytes(&reply->body);
    const char *extension = pq_path_extension(self->path);
    if (!pq_reply_is_html(reply) || !body.size || !memchr(body.data, '<', body.size) ||
        memchr(body.data, '\0', body.size) || strcasestr(extension, "htm"))
        return false;
    if (self->remote->service->versioning != PQ_VERSIONS_GUESSED)
        return !pq_remote_validator_hash(self->remote, reply);
    return pq_filename_means_data(basename(self->path)) ||
           !pq_url_same_name(self->target, reply->url);
}

static pq_status check_plain(void *context, const pq_reply *reply, pq_error *err)
{
    const probe *self = context;
    if (is_other_page(self, reply))
        return pq_remote_fail_page(err);
    return pq_remote_check_encoding(self->remote, reply, err);
}

static pq_status check_sized(void *context, const pq_reply *reply, pq_error *err)
{
    pq_content_range range;
    if (!is_whole(reply) && !says_empty(reply) && !pq_reply_range(reply, &range))
        return pq_fail(err, PQ_IO, "the server sent a range, but not the size of the file");
    return check_plain(context, reply, err);
}

static pq_status check_tail(void *context, const pq_reply *reply, pq_error *err)
{
    const probe *self = context;
    PQ_TRY(check_plain(context, reply, err));
    uint64_t size;
    pq_content_range range;
    if (holds_tail(reply, &size))
        return PQ_OK;
    if (pq_reply_range(reply, &range) && tail_of(range.total).offset != self->tail_offset)
        return pq_fail(err, PQ_STALE, "the file is changing on the server");
    return pq_fail(err, PQ_IO, "the server sent the wrong range");
}

static pq_status ask(probe *self, const char *range,
                     pq_status (*check)(void *, const pq_reply *, pq_error *), pq_error *err)
{
    pq_http_request request = {.target = self->target,
                               .range = range,
                               .most_bytes = PQ_TAIL_BYTES,
                               .redirects = PQ_REDIRECTS_REMEMBER,
                               .has_fallback = *range == '-',
                               .stop_at = adds_slash,
                               .check = check,
                               .context = self};
    return pq_http_get(self->remote->http, &request, self->cancel, &self->reply, err);
}

static pq_stat describe(const probe *self, uint64_t size)
{
    const pq_reply *reply = &self->reply;
    const pq_service *service = self->remote->service;
    bool is_tagged = pq_reply_has_strong_tag(reply) ||
                     (service->version_header && pq_reply_header(reply, service->version_header));
    bool tag_suffices = service->versioning == PQ_VERSIONS_TAGGED && is_tagged;
    return pq_remote_file_stat(
        self->remote, self->path, size, pq_remote_validator_hash(self->remote, reply),
        pq_lex_time(pq_reply_header(reply, "Last-Modified")),
        size && !tag_suffices ? pq_buffer_bytes(&reply->body) : (pq_bytes){0});
}

/* Gives the file's stat if the reply is enough for it. */
static bool conclude(probe *self, pq_stat *out)
{
    const pq_reply *reply = &self->reply;
    uint64_t size;
    if (reply->redirect) {
        *out = pq_remote_directory_stat(self->remote);
    } else if (says_empty(reply)) {
        *out = describe(self, 0);
    } else if (holds_tail(reply, &size)) {
        *out = describe(self, size);
        pq_fetched_file *file = pq_fetcher_open(self->remote->fetcher, self->path, out);
        pq_fetcher_keep(file, size - reply->body.size, pq_buffer_bytes(&reply->body));
        pq_fetcher_close(file);
    } else {
        return false;
    }
    return true;
}

static pq_status conclude_without_ranges(probe *self, pq_stat *out, pq_error *err)
{
    self->remote->ignores_ranges = true;
    uint64_t size;
    if (pq_reply_number(&self->reply, "Content-Length", &size)) {
        *out = describe(self, size);
        return PQ_OK;
    }
    *out = describe(self, PQ_SIZE_UNKNOWN);
    return pq_remote_measure_copy(self->remote, self->path, out, self->cancel, err);
}

static bool may_lack_suffixes(const probe *self)
{
    long status = self->reply.status;
    if (status == 404)
        return self->remote->service->versioning == PQ_VERSIONS_GUESSED &&
               !self->remote->has_suffix_ranges;
    return pq_reply_succeeded(&self->reply) || status == 400 || status == 405 || status == 416 ||
           status == 501;
}

static pq_status probe_explicitly(probe *self, pq_stat *out, pq_error *err)
{
    const pq_reply *reply = &self->reply;
    PQ_TRY(ask(self, "0-0", check_sized, err));
    if (conclude(self, out))
        return PQ_OK;
    if (reply->status == 416) {
        *out = describe(self, 0);
        return PQ_OK;
    }
    if (is_whole(reply))
        return conclude_without_ranges(self, out, err);
    pq_content_range range;
    if (!pq_reply_succeeded(reply) || !pq_reply_range(reply, &range))
        return pq_reply_fail(reply, err);

    self->remote->ignores_ranges = false;
    self->tail_offset = tail_of(range.total).offset;
    char bytes[48];
    snprintf(bytes, sizeof bytes, "%" PRIu64 "-%" PRIu64, self->tail_offset, range.total - 1);
    PQ_TRY(ask(self, bytes, check_tail, err));
    return conclude(self, out) ? PQ_OK : pq_reply_fail(reply, err);
}

static pq_status run(probe *self, pq_stat *out, pq_error *err)
{
    pq_remote *remote = self->remote;
    if (remote->service->lacks_suffix_ranges)
        return probe_explicitly(self, out, err);
    char suffix[24];
    snprintf(suffix, sizeof suffix, "-%" PRIu64, PQ_TAIL_BYTES);
    pq_status status = ask(self, suffix, check_plain, err);
    /* Azurite answers a suffix with a Content-Length that is no number. */
    if ((status == PQ_IO || status == PQ_UNAVAILABLE) && pq_reply_succeeded(&self->reply))
        return probe_explicitly(self, out, err);
    PQ_TRY(status);
    if (conclude(self, out)) {
        if (self->reply.status == 206) {
            remote->has_suffix_ranges = true;
            remote->ignores_ranges = false;
        }
        return PQ_OK;
    }
    if (is_whole(&self->reply) && remote->ignores_ranges)
        return conclude_without_ranges(self, out, err);
    if (!may_lack_suffixes(self))
        return pq_reply_fail(&self->reply, err);
    return probe_explicitly(self, out, err);
}

/* Last-Modified counts whole seconds, so a file that changed this second may change again and keep
 * its validators. This waits for the next second, and probes again. */
static pq_status run_until_stable(probe *self, pq_stat *out, pq_error *err)
{
    PQ_TRY(run(self, out, err));
    if (self->remote->service->versioning == PQ_VERSIONS_IMMUTABLE || out->is_directory ||
        out->size <= self->reply.body.size || !pq_reply_is_just_modified(&self->reply))
        return PQ_OK;
    PQ_TRY(pq_sleep_until(pq_clock_ms() + 1000, self->cancel, err));
    return run(self, out, err);
}

pq_status pq_remote_probe(pq_remote *remote, const char *path, const pq_cancel *cancel,
                          pq_stat *out, pq_error *err)
{
    PQ_AUTO_FREE char *target = remote->service->target(remote, path);
    probe self = {.remote = remote, .path = path, .target = target, .cancel = cancel};
    pq_status status = run_until_stable(&self, out, err);
    pq_reply_free(&self.reply);
    if (status == PQ_OK && out->size)
        pq_canaries_add_readable(remote->canaries, path);
    return status;
}

pq_status pq_remote_get_first_byte(pq_remote *remote, const char *path, bool once,
                                   const pq_cancel *cancel, pq_reply *reply, pq_error *err)
{
    PQ_AUTO_FREE char *target = remote->service->target(remote, path);
    pq_http_request request = {.target = target, .range = "0-0", .most_bytes = 1, .once = once};
    return pq_http_get(remote->http, &request, cancel, reply, err);
}

pq_status pq_remote_probe_key(pq_remote *remote, const char *path, pq_check_prefix *check_prefix,
                              const pq_cancel *cancel, pq_stat *out, pq_error *err)
{
    pq_status status = pq_remote_probe(remote, path, cancel, out, err);
    bool may_be_directory =
        status == PQ_OK ? out->size == 0
                        : status == PQ_NOT_FOUND || status == PQ_DENIED || status == PQ_REFUSED;
    if (!may_be_directory)
        return status;
    pq_error beneath;
    pq_status found = check_prefix(remote, path, cancel, &beneath);
    if (found == PQ_NOT_FOUND || (found == PQ_DENIED && status != PQ_NOT_FOUND))
        return status;
    if (found == PQ_OK)
        *out = pq_remote_directory_stat(remote);
    else
        *err = beneath;
    return found;
}
