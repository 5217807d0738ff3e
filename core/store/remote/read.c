/* Fetching one range of one version. libcurl accepts any range, and any version, as an answer to
 * any request; so every reply is checked here before a byte of it is used. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "store/remote/remote.h"

/* A cache in front of a server may answer with the whole file only now and then. */
enum { WHOLE_REPLIES_TO_BELIEVE = 4 };

typedef struct {
    pq_remote *remote;
    const pq_stat *stat;
    pq_range range;
    unsigned whole_replies;
} wanted;

static pq_status fail_stale(pq_error *err)
{
    return pq_fail(err, PQ_STALE, "the file has changed on the server since it was opened");
}

pq_status pq_remote_fail_page(pq_error *err)
{
    return pq_fail(err, PQ_REFUSED, "the server sends a web page in its place, such as a login");
}

pq_status pq_remote_fail_read(const pq_reply *refusal, pq_error *err)
{
    if (refusal->status == 412 || refusal->status == 416)
        return fail_stale(err);
    if (pq_reply_fail(refusal, err) == PQ_NOT_FOUND)
        return pq_fail(err, PQ_STALE, "the file has gone since it was opened: %s", err->message);
    return pq_error_status(err);
}

/* Uploaders put all sorts of words in this header, so only real compression is refused. */
pq_status pq_remote_check_encoding(const pq_remote *remote, const pq_reply *reply, pq_error *err)
{
    static const char *const codings[] = {"gzip", "deflate", "br", "zstd", "compress"};
    const char *encoding = pq_reply_header(reply, "Content-Encoding");
    if (!encoding && remote->service->encoding_header)
        encoding = pq_reply_header(reply, remote->service->encoding_header);
    for (size_t i = 0; encoding && i < PQ_COUNT(codings); i++)
        if (strcasestr(encoding, codings[i]))
            return pq_fail(err, PQ_UNSUPPORTED,
                           "the server sends it with Content-Encoding: %s, which cannot be read "
                           "in ranges",
                           codings[i]);
    return PQ_OK;
}

pq_status pq_remote_check_version(pq_remote *remote, const pq_stat *stat, const pq_reply *reply,
                                  pq_error *err)
{
    PQ_TRY(pq_remote_check_encoding(remote, reply, err));
    pq_content_range range = {0};
    bool sized = pq_reply_range(reply, &range) ||
                 (reply->status == 200 && pq_reply_number(reply, "Content-Length", &range.total));
    bool resized = sized && stat->size != PQ_SIZE_UNKNOWN && range.total != stat->size;
    bool retagged = remote->service->versioning != PQ_VERSIONS_IMMUTABLE &&
                    pq_remote_validator_hash(remote, reply) != stat->version.high;
    if (!resized && !retagged)
        return PQ_OK;
    if (reply->status == 200 && pq_reply_is_html(reply))
        return pq_remote_fail_page(err);
    /* It may be the same file with a CDN's own tag. A probe's version is right in either case. */
    if (!resized && remote->service->versioning == PQ_VERSIONS_TAGGED)
        remote->listed_tags_differ = true;
    return fail_stale(err);
}

pq_status pq_remote_check_range(const pq_reply *reply, pq_piece asked, pq_error *err)
{
    pq_content_range given;
    if (!pq_reply_range(reply, &given))
        return pq_fail(err, PQ_IO, "the server sent a range with no valid Content-Range");
    if (given.offset != asked.offset || given.size != asked.size)
        return pq_fail(err, PQ_IO,
                       "the server sent the wrong range: %" PRIu64 " bytes at %" PRIu64
                       ", not %" PRIu64 " at %" PRIu64,
                       given.size, given.offset, asked.size, asked.offset);
    if (reply->cut || reply->received != asked.size)
        return pq_fail(err, PQ_IO, "the server sent %s bytes than the range that it named",
                       reply->cut ? "more" : "fewer");
    return PQ_OK;
}

static bool take(void *context, const pq_reply *reply, pq_bytes bytes)
{
    const wanted *self = context;
    assert(reply->received + bytes.size <= self->range.size); /* `most_bytes` cuts the body */
    memcpy(self->range.into + reply->received, bytes.data, bytes.size);
    return true;
}

static pq_status check(void *context, const pq_reply *reply, pq_error *err)
{
    wanted *self = context;
    PQ_TRY(pq_remote_check_version(self->remote, self->stat, reply, err));
    if (reply->status == 206 || pq_reply_header(reply, "Content-Range"))
        return pq_remote_check_range(reply, (pq_piece){self->range.offset, self->range.size}, err);
    if (self->range.size == self->stat->size && reply->received == self->stat->size && !reply->cut)
        return PQ_OK;
    bool believed = ++self->whole_replies == WHOLE_REPLIES_TO_BELIEVE;
    return pq_fail(err, believed ? PQ_UNSUPPORTED : PQ_IO, "the server ignores Range");
}

/* With no validator, a range may be of any file of the same size. The tail tells them apart, since
 * it is part of the version, so it is asked for again after the range. */
static pq_status confirm_version(pq_remote *remote, const char *path, const pq_stat *stat,
                                 const pq_cancel *cancel, pq_error *err)
{
    if (remote->service->versioning == PQ_VERSIONS_IMMUTABLE || stat->version.high)
        return PQ_OK;
    pq_stat now;
    pq_status status = pq_remote_probe(remote, path, cancel, &now, err);
    if (status == PQ_NOT_FOUND || (status == PQ_OK && now.version.low != stat->version.low))
        return fail_stale(err);
    return status;
}

pq_status pq_remote_fetch(void *context, const char *path, const pq_stat *stat, pq_range range,
                          const pq_cancel *cancel, bool *worth_saving, pq_error *err)
{
    pq_remote *remote = context;
    if (!remote->ignores_ranges || range.size == stat->size) {
        char bytes[48];
        snprintf(bytes, sizeof bytes, "%" PRIu64 "-%" PRIu64, range.offset,
                 range.offset + range.size - 1);
        PQ_AUTO_FREE char *target = remote->service->target(remote, path);
        wanted self = {remote, stat, range, 0};
        pq_http_request request = {.target = target,
                                   .range = bytes,
                                   .most_bytes = range.size,
                                   .redirects = PQ_REDIRECTS_REUSE,
                                   .on_body = take,
                                   .check = check,
                                   .context = &self};
        PQ_AUTO_REPLY pq_reply reply = {0};
        pq_status status = pq_http_get(remote->http, &request, cancel, &reply, err);
        if (status == PQ_OK && !pq_reply_succeeded(&reply))
            return pq_remote_fail_read(&reply, err);
        if (status == PQ_OK) {
            pq_canaries_add_readable(remote->canaries, path);
            return confirm_version(remote, path, stat, cancel, err);
        }
        if (self.whole_replies < WHOLE_REPLIES_TO_BELIEVE)
            return status;
        remote->ignores_ranges = true;
    }
    *worth_saving = false;
    return pq_remote_read_copy(remote, path, stat, range, cancel, err);
}
