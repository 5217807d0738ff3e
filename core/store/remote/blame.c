/* Whose fault a failure is. Callers may skip a file that is corrupt, unsupported, over a limit or
 * denied, and may remember that it is. So a remote store never gives the first three, since it does
 * not look into files, and gives the last only when the server is seen to serve others. */
#include "store/remote/remote.h"

static pq_status ask_witnesses(pq_remote *remote, const char *denied, const pq_cancel *cancel,
                               pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer paths = {0};
    pq_witnesses_call(remote->witnesses, denied, &paths);
    for (size_t at = 0; at < paths.size;) {
        const char *path = (const char *)paths.data + at;
        at += strlen(path) + 1;
        PQ_AUTO_REPLY pq_reply reply = {0};
        PQ_TRY(pq_remote_get_first_byte(remote, path, false, cancel, &reply, err));
        if (reply.status == 206 || (reply.status == 200 && !pq_reply_is_html(&reply))) {
            pq_witnesses_add_readable(remote->witnesses, path);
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

static pq_status judge_denial(pq_remote *remote, pq_remote_subject subject, const char *path,
                              const pq_cancel *cancel)
{
    if (!*path)
        return PQ_REFUSED;
    pq_error unused; /* the denial is the better message */
    pq_status others = subject == PQ_ASKED_FILE ? ask_witnesses(remote, path, cancel, &unused)
                                                : ask_root(remote, cancel, &unused);
    if (others == PQ_CANCELLED)
        return others;
    return others == PQ_OK ? PQ_DENIED : PQ_REFUSED;
}

pq_status pq_remote_blame(pq_remote *remote, pq_remote_subject subject, const char *path,
                          pq_status status, const pq_cancel *cancel, pq_error *err)
{
    bool malformed = status == PQ_CORRUPT || status == PQ_SHORT || status == PQ_UNSUPPORTED ||
                     status == PQ_LIMIT;
    /* What lies above the root is only glanced at, and may be closed, or any kind of page. */
    if (malformed && subject != PQ_ASKED_ABOVE)
        return err->status = PQ_IO;
    bool is_archived = status == PQ_DENIED && strstr(err->message, "(InvalidObjectState)");
    if (status == PQ_DENIED && subject != PQ_ASKED_ABOVE && !is_archived)
        status = err->status = judge_denial(remote, subject, path, cancel);
    const char *advice =
        status == PQ_DENIED || status == PQ_REFUSED ? remote->service->advice(remote) : NULL;
    return advice ? pq_fail(err, status, "%s; %s", err->message, advice) : status;
}
