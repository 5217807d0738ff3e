/* libcurl cannot share connections between threads, so one thread owns the multi handle. A caller
 * prepares a job on its own stack, hands it over, and waits until the thread has let go of it. The
 * thread also watches each job's token and clock, and so a caller sleeps until it is done. */
#include "store/http/transfer.h"

#include <curl/curl.h>
#include <signal.h>
#include <utlist.h>

#include "store/lexer.h"

enum {
    KEPT_CONNECTIONS = 64,
    RECEIVE_BUFFER_BYTES = 128 * 1024,
    MOST_ERROR_BYTES = 256 * 1024,
    MOST_HEADER_BYTES = 256 * 1024,
    PROGRESS_BYTES = 1024, /* a server that trickles less than this has stalled */
    IDLE_POLL_MS = 60000,
};

/* From libcurl 8.20 only this keeps the end from waiting for a name lookup that was abandoned. It
 * is given by number because the library may be newer than its headers; an older one ignores it. */
#define MULTI_QUICK_EXIT ((CURLMoption)(CURLOPTTYPE_LONG + 21))

typedef struct job {
    struct job *prev, *next;
    const pq_exchange *exchange;
    const pq_cancel *cancel;
    pq_reply *reply;
    pq_counters *counters;
    CURL *easy;
    uint64_t progress_ms, progress_bytes;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
    bool done;
    pthread_cond_t finished;
} job;

struct pq_transfers {
    pq_counters *counters;
    char *ca_file;
    CURLM *multi;
    pthread_t thread;
    job *running; /* the thread's own */

    pthread_mutex_t lock;
    job *arrived;
    bool closing;
};

static size_t write_header(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    job *self = context;
    pq_reply_add_line(self->reply, (pq_bytes){(const uint8_t *)data, size});
    return self->reply->headers.size > MOST_HEADER_BYTES ? 0 : size;
}

static size_t write_body(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    job *self = context;
    const pq_exchange *exchange = self->exchange;
    pq_reply *reply = self->reply;
    self->counters->bytes_read += size;

    bool success = pq_reply_succeeded(reply);
    uint64_t room = (success ? exchange->most_bytes : MOST_ERROR_BYTES) - reply->received;
    pq_bytes kept = {(const uint8_t *)data, PQ_MIN(size, room)};
    if (!success || !exchange->on_body)
        pq_buffer_add(&reply->body, kept.data, kept.size);
    else if (!exchange->on_body(exchange->context, reply, kept))
        kept.size = 0;
    reply->received += kept.size;
    reply->cut = kept.size < size;
    if (reply->received >= self->progress_bytes + PROGRESS_BYTES) {
        self->progress_bytes = reply->received;
        self->progress_ms = pq_clock_ms();
    }
    return kept.size;
}

static void finish(pq_transfers *transfers, job *ended, CURLcode result)
{
    curl_multi_remove_handle(transfers->multi, ended->easy);
    DL_DELETE(transfers->running, ended); /* NOLINT(*NullDereference): it is on the list */
    PQ_LOCK(&transfers->lock);
    ended->result = result;
    ended->done = true;
    pthread_cond_signal(&ended->finished);
}

/* False when it is time to close. */
static bool admit(pq_transfers *transfers)
{
    pthread_mutex_lock(&transfers->lock);
    job *arrived = PQ_STEAL(transfers->arrived), *each, *next;
    bool closing = transfers->closing;
    pthread_mutex_unlock(&transfers->lock);

    DL_FOREACH_SAFE (arrived, each, next) {
        DL_APPEND(transfers->running, each);
        each->progress_ms = pq_clock_ms();
        if (curl_multi_add_handle(transfers->multi, each->easy) != CURLM_OK)
            finish(transfers, each, CURLE_FAILED_INIT);
    }
    return !closing;
}

static void collect(pq_transfers *transfers)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &left));) {
        char *ended;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &ended);
        finish(transfers, (job *)ended, message->data.result);
    }
    uint64_t now = pq_clock_ms();
    job *each, *next;
    DL_FOREACH_SAFE (transfers->running, each, next) {
        if (pq_cancel_requested(each->cancel))
            finish(transfers, each, CURLE_ABORTED_BY_CALLBACK);
        else if (now - each->progress_ms > each->exchange->stall_ms)
            finish(transfers, each, CURLE_OPERATION_TIMEDOUT);
    }
}

/* In libcurl 8.21.0 curl_multi_perform() swallows a pending wakeup. So this checks for what a
 * wakeup would have announced: a new job, or the close. */
static int poll_timeout_ms(pq_transfers *transfers)
{
    PQ_LOCK(&transfers->lock);
    if (transfers->arrived || transfers->closing)
        return 0;
    return transfers->running ? PQ_TICK_MS : IDLE_POLL_MS;
}

static void *run_thread(void *context)
{
    pq_transfers *transfers = context;
    /* A write to a closed connection raises SIGPIPE, also while the connections are shut. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (admit(transfers)) {
        int running;
        curl_multi_perform(transfers->multi, &running);
        collect(transfers);
        curl_multi_poll(transfers->multi, NULL, 0, poll_timeout_ms(transfers), NULL);
    }
    pthread_mutex_lock(&transfers->lock); /* the closer may still be waking us */
    pthread_mutex_unlock(&transfers->lock);
    curl_multi_cleanup(transfers->multi);
    return NULL;
}

pq_status pq_transfers_new(pq_counters *counters, const char *ca_file, pq_transfers **out,
                           pq_error *err)
{
    CURLM *multi = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
    if (!multi)
        return pq_fail(err, PQ_IO, "libcurl failed to start");
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    curl_multi_setopt(multi, MULTI_QUICK_EXIT, 1L);
    PQ_AUTO_FREE pq_transfers *transfers = pq_alloc(1, sizeof *transfers);
    transfers->counters = counters;
    transfers->multi = multi;
    pthread_mutex_init(&transfers->lock, NULL);
    int failure = pthread_create(&transfers->thread, NULL, run_thread, transfers);
    if (failure) {
        curl_multi_cleanup(multi);
        return pq_fail_errno(err, failure, "cannot start a thread");
    }
    transfers->ca_file = ca_file ? pq_strdup(ca_file) : NULL;
    *out = PQ_STEAL(transfers);
    return PQ_OK;
}

void pq_transfers_free(pq_transfers *transfers)
{
    if (!transfers)
        return;
    pthread_mutex_lock(&transfers->lock);
    transfers->closing = true;
    curl_multi_wakeup(transfers->multi);
    pthread_mutex_unlock(&transfers->lock);
    pthread_join(transfers->thread, NULL);
    curl_global_cleanup();
    free(transfers->ca_file);
    free(transfers);
}

static struct curl_slist *list_headers(const char *lines)
{
    struct curl_slist *list = NULL;
    pq_bytes rest = pq_bytes_of(lines), line;
    while (pq_lex_line(&rest, &line)) {
        PQ_AUTO_FREE char *text = pq_lex_copy(line);
        list = curl_slist_append(list, text);
    }
    return list;
}

static void configure(job *self, struct curl_slist *headers, const char *ca_file)
{
    static const struct {
        CURLoption option;
        long value;
    } numbers[] = {
        {CURLOPT_NOSIGNAL, 1},
        {CURLOPT_QUICK_EXIT, 1}, /* as MULTI_QUICK_EXIT, before libcurl 8.20 */
        {CURLOPT_PATH_AS_IS, 1}, /* the path may be signed */
        {CURLOPT_TCP_KEEPALIVE, 1},
        {CURLOPT_SUPPRESS_CONNECT_HEADERS, 1},
        {CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES},
        /* HTTP/2 would put every range on one connection, and stores limit each one's speed. */
        {CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1},
    };
    CURL *easy = self->easy;
    for (size_t i = 0; i < PQ_COUNT(numbers); i++)
        curl_easy_setopt(easy, numbers[i].option, numbers[i].value);
    curl_easy_setopt(easy, CURLOPT_URL, self->exchange->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "parquetfs/" PQ_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, self);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->detail);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, write_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, write_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, self->exchange->method);
    if (self->exchange->method && strcmp(self->exchange->method, "HEAD") == 0)
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    if (self->exchange->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, self->exchange->body);
    if (self->exchange->bypasses_proxy)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    /* With a directory of authorities set, libcurl parses the bundle again for each connection. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    if (ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, ca_file);
    }
}

static void run(pq_transfers *transfers, job *self)
{
    PQ_LOCK(&transfers->lock);
    DL_APPEND(transfers->arrived, self);
    curl_multi_wakeup(transfers->multi);
    while (!self->done)
        pthread_cond_wait(&self->finished, &transfers->lock);
}

/* libcurl's details can quote a URL or a proxy's password, so only the known ones are shown. */
static pq_status explain(const job *self, pq_fault *fault, pq_error *err)
{
    static const struct {
        CURLcode result;
        pq_fault fault;
        const char *words; /* NULL for libcurl's details */
    } known[] = {
        {CURLE_COULDNT_RESOLVE_HOST, PQ_FAULT_UNREACHABLE, NULL},
        {CURLE_COULDNT_RESOLVE_PROXY, PQ_FAULT_UNREACHABLE, "cannot resolve the proxy's name"},
        {CURLE_COULDNT_CONNECT, PQ_FAULT_UNREACHABLE, NULL},
        {CURLE_SSL_CONNECT_ERROR, PQ_FAULT_UNREACHABLE, NULL},
        {CURLE_OPERATION_TIMEDOUT, PQ_FAULT_TRANSIENT, "timed out waiting for the server"},
        {CURLE_PARTIAL_FILE, PQ_FAULT_TRANSIENT, "the connection closed in the middle of a reply"},
        {CURLE_GOT_NOTHING, PQ_FAULT_TRANSIENT, "the connection closed with no reply"},
        {CURLE_SEND_ERROR, PQ_FAULT_TRANSIENT, NULL},
        {CURLE_RECV_ERROR, PQ_FAULT_TRANSIENT, NULL},
        {CURLE_WEIRD_SERVER_REPLY, PQ_FAULT_TRANSIENT, "the reply is not HTTP"},
        {CURLE_UNSUPPORTED_PROTOCOL, PQ_FAULT_UNREACHABLE, "the reply is not HTTP"},
        {CURLE_SSL_CACERT_BADFILE, PQ_FAULT_PERMANENT,
         "the CA file is missing, or holds no PEM certificate"},
    };
    *fault = PQ_FAULT_PERMANENT;
    long proxy_status = 0;
    curl_easy_getinfo(self->easy, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status >= 400 && proxy_status < 500)
        return pq_fail(err, proxy_status == 407 ? PQ_REFUSED : PQ_IO, "the proxy answered %ld",
                       proxy_status);
    if (pq_lex_starts(self->detail, "Unsupported proxy"))
        return pq_fail(err, PQ_IO, "the proxy's URL is malformed, or has an unknown scheme");
    if (self->result == CURLE_PEER_FAILED_VERIFICATION)
        return pq_fail(err, PQ_IO, "%s (-o ca_file names the authorities to trust)", self->detail);
    const char *words = curl_easy_strerror(self->result);
    for (size_t i = 0; i < PQ_COUNT(known); i++) {
        if (known[i].result != self->result)
            continue;
        *fault = known[i].fault;
        if (known[i].words || *self->detail)
            words = known[i].words ? known[i].words : self->detail;
    }
    return pq_fail(err, PQ_IO, "%s", words);
}

pq_status pq_transfer(pq_transfers *transfers, const pq_exchange *exchange, const pq_cancel *cancel,
                      pq_reply *reply, pq_fault *fault, pq_error *err)
{
    *fault = PQ_FAULT_PERMANENT;
    PQ_TRY(pq_cancel_check(cancel, err));
    job self = {.exchange = exchange,
                .cancel = cancel,
                .reply = reply,
                .counters = transfers->counters,
                .easy = curl_easy_init(),
                .finished = PTHREAD_COND_INITIALIZER};
    if (!self.easy)
        return pq_fail(err, PQ_IO, "libcurl failed to start a transfer");
    struct curl_slist *headers = list_headers(exchange->headers);
    configure(&self, headers, transfers->ca_file);
    transfers->counters->requests++;
    run(transfers, &self);

    char *redirect = NULL;
    curl_easy_getinfo(self.easy, CURLINFO_REDIRECT_URL, &redirect);
    reply->redirect = redirect ? pq_strdup(redirect) : NULL;
    reply->url = pq_strdup(exchange->url);
    pq_status status = PQ_OK;
    if (self.result == CURLE_ABORTED_BY_CALLBACK)
        status = pq_fail(err, PQ_CANCELLED, "interrupted");
    else if (self.result != CURLE_OK && !reply->cut)
        status = explain(&self, fault, err);
    curl_easy_cleanup(self.easy);
    curl_slist_free_all(headers);
    pthread_cond_destroy(&self.finished);
    return status;
}
