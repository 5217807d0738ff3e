/* The status that a remote failure is reported with. Callers may skip a file that is PQ_CORRUPT,
 * PQ_UNSUPPORTED, PQ_LIMIT or PQ_DENIED, and may remember that it is. The store does not look into
 * files, so the first three are the server's fault, and become PQ_IO. PQ_DENIED stands only if the
 * server serves other files, and then denies this one again. Otherwise it becomes PQ_REFUSED. */
#include "store/listing.h"
#include "store/remote/remote.h"

static pq_status try_canaries(pq_remote *remote, const char *denied, const pq_cancel *cancel,
                              pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer paths = {0};
    pq_canaries_choose(remote->canaries, denied, &paths);
    for (size_t at = 0; at < paths.size;) {
        const char *path = (const char *)paths.data + at;
        at += strlen(path) + 1;
        PQ_AUTO_REPLY pq_reply reply = {0};
        PQ_TRY(pq_remote_get_first_byte(remote, path, false, cancel, &reply, err));
        if (reply.status == 206 || (reply.status == 200 && !pq_reply_is_html(&reply))) {
            pq_canaries_add_readable(remote->canaries, path);
            return PQ_OK;
        }
    }
    return PQ_REFUSED;
}

static pq_status ask_root(pq_remote *remote, const pq_cancel *cancel, pq_error *err)
{
    return remote->service->check_root ? remote->service->check_root(remote, cancel, err)
                                       : PQ_REFUSED;
}

/* If it is not, the denial was of the caller, and ended before the others were tried. */
static pq_status check_still_denied(pq_remote *remote, pq_remote_subject subject, const char *path,
                                    const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_status again = subject == PQ_ASKED_FILE
                          ? remote->service->stat(remote, path, cancel, &(pq_stat){0}, err)
                          : remote->service->list(remote, 0, path, cancel, listing, err);
    return again == PQ_DENIED || again == PQ_CANCELLED ? again : PQ_REFUSED;
}

static pq_status judge_denial(pq_remote *remote, pq_remote_subject subject, const char *path,
                              const pq_cancel *cancel)
{
    if (!*path)
        return PQ_REFUSED;
    pq_error unused; /* the denial is the better message */
    pq_status others = subject == PQ_ASKED_FILE ? try_canaries(remote, path, cancel, &unused)
                                                : ask_root(remote, cancel, &unused);
    if (others == PQ_CANCELLED)
        return others;
    return others == PQ_OK ? check_still_denied(remote, subject, path, cancel, &unused)
                           : PQ_REFUSED;
}

/* That is about one file, whoever asks. */
static bool is_archived(const pq_error *denial)
{
    return strstr(denial->message, "(InvalidObjectState)") ||
           strstr(denial->message, "(BlobArchived)") ||
           strstr(denial->message, "(BlobBeingRehydrated)");
}

static char *advise(const pq_remote *remote)
{
    if (!remote->service->advice)
        return remote->http ? pq_http_advice(remote->http) : NULL;
    const char *advice = remote->service->advice(remote);
    return advice ? pq_strdup(advice) : NULL;
}

pq_status pq_remote_classify(pq_remote *remote, pq_remote_subject subject, const char *path,
                             pq_status status, const pq_cancel *cancel, pq_error *err)
{
    bool malformed = status == PQ_CORRUPT || status == PQ_SHORT || status == PQ_UNSUPPORTED ||
                     status == PQ_LIMIT;
    /* A directory above the root is listed only to look for a table format. It may well be closed
     * to us, or be any kind of page, so its status is left alone. */
    if (malformed && subject != PQ_ASKED_ABOVE)
        return err->status = PQ_IO;
    if (status == PQ_DENIED && is_archived(err))
        return status;
    if (status == PQ_DENIED && subject != PQ_ASKED_ABOVE)
        status = err->status = judge_denial(remote, subject, path, cancel);
    PQ_AUTO_FREE char *advice = status == PQ_DENIED || status == PQ_REFUSED ? advise(remote) : NULL;
    return advice ? pq_fail(err, status, "%s; %s", err->message, advice) : status;
}
