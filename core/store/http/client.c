#include "store/http/client.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

#include "store/auth/token_holder.h"
#include "store/environment.h"
#include "store/http/headers.h"
#include "store/http/url.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

#define FINAL_URL_CACHE_BYTES (2 * PQ_MIB)
#define LARGEST_DOCUMENT_BYTES (64 * PQ_MIB)

enum {
    MOST_REDIRECTS = 10,
    MOST_RECOVERIES = 3,
    MOST_WRONG_REPLIES = 10,
    FIRST_CONTACT_TRIES = 3, /* a mistyped host should not take the whole timeout to report */
    FIRST_BACKOFF_MS = 40,
    LONGEST_BACKOFF_MS = 2000,
    LEAST_STALL_MS = 1000,
};

struct pq_http {
    pq_runtime *runtime;
    pq_http_service service;
    pq_transfers *transfers;
    char *headers;
    uint64_t timeout_ms;
    pq_cache *final_urls; /* a URL to the blob of where its redirects end */
    atomic_bool has_answered;
    _Atomic uint64_t quota_returns_ms;
    pq_token_holder *tokens;
};

/* One request, through all its tries. */
typedef struct {
    pq_http *http;
    const pq_http_request *request;
    const pq_cancel *cancel;
    pq_reply *reply;
    uint64_t deadline_ms;
    unsigned failures, recoveries, wrong_replies;
    bool has_new_credential;
    pq_fault fault;                  /* of the latest failure */
    const pq_credential *credential; /* of the try that is under way */
} call;

static pq_status read_headers(const char *typed, pq_buffer *headers, pq_error *err)
{
    PQ_AUTO_FREE char *path = pq_path_of_setting(typed);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (pq_settings_file_read(path, &text, err) != PQ_OK)
        return pq_fail_at(err, "header_file");
    if (pq_header_file_parse(pq_buffer_bytes(&text), headers, err) != PQ_OK)
        return pq_fail_at(err, "header_file %s", path);
    return PQ_OK;
}

static char *choose_ca_file(const pq_store_options *options, const pq_http_service *service)
{
    const char *choices[] = {options->ca_file, service->ca_file, pq_environment("CURL_CA_BUNDLE"),
                             pq_environment("SSL_CERT_FILE")};
    for (size_t i = 0; i < PQ_COUNT(choices); i++)
        if (choices[i])
            return pq_path_of_setting(choices[i]);
    return NULL;
}

pq_status pq_http_new(pq_runtime *runtime, const pq_store_options *options,
                      const pq_http_service *service, pq_http **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    if (options->header_file)
        PQ_TRY(read_headers(options->header_file, &headers, err));
    const char *given = pq_buffer_text(&headers);
    PQ_AUTO_FREE char *ca_file = choose_ca_file(options, service);
    if (options->ca_file && access(ca_file, R_OK) != 0)
        return pq_fail_errno(err, errno, "ca_file %s", options->ca_file);

    PQ_AUTO_FREE pq_http *http = pq_alloc(1, sizeof *http);
    PQ_TRY(pq_transfers_new(&runtime->counters, ca_file, &http->transfers, err));
    http->runtime = runtime;
    http->service = *service;
    bool is_authorized =
        pq_lex_starts(given, "Authorization:") || strcasestr(given, "\nAuthorization:");
    http->headers = service->authorization && !is_authorized
                        ? pq_format("%sAuthorization: %s\n", given, service->authorization)
                        : pq_strdup(given);
    http->tokens = pq_token_holder_new(
        service->credentials.load && !is_authorized
            ? service->credentials
            : pq_credential_loader_of_none("the request had the Authorization of -o header_file"),
        runtime->log);
    unsigned seconds =
        options->timeout_seconds ? options->timeout_seconds : PQ_USUAL_TIMEOUT_SECONDS;
    http->timeout_ms = (uint64_t)seconds * 1000;
    http->final_urls = pq_cache_new(FINAL_URL_CACHE_BYTES);
    *out = PQ_STEAL(http);
    return PQ_OK;
}

void pq_http_free(pq_http *http)
{
    if (!http)
        return;
    pq_transfers_free(http->transfers);
    pq_cache_free(http->final_urls);
    free(http->headers);
    pq_token_holder_free(http->tokens);
    free(http);
}

const char *pq_http_headers(const pq_http *http)
{
    return http->headers;
}

char *pq_http_advice(pq_http *http)
{
    return pq_token_holder_advice(http->tokens);
}

uint64_t pq_http_timeout_ms(const pq_http *http)
{
    return http->timeout_ms;
}

pq_transfers *pq_http_transfers(const pq_http *http)
{
    return http->transfers;
}

static uint64_t time_left_ms(const call *self)
{
    uint64_t now = pq_clock_ms();
    return self->deadline_ms > now ? self->deadline_ms - now : 0;
}

/* The first try gives up early, since a fresh connection often cures a stall. Later ones wait
 * longer, for a server that is only slow. */
static uint64_t stall_ms(const call *self)
{
    uint64_t patience = self->http->timeout_ms / (self->failures ? 2 : 4);
    return PQ_MAX(PQ_MIN(patience, time_left_ms(self)), LEAST_STALL_MS);
}

/* In a header, the secret is the last word. */
static void hide_secrets(const call *self)
{
    if (self->credential->token)
        pq_reply_hide(self->reply, pq_bytes_of(self->credential->token));
    for (pq_bytes rest = pq_bytes_of(self->http->headers), line, before, word;
         pq_lex_line(&rest, &line);) {
        while (pq_lex_split(line, ' ', &before, &word))
            line = word;
        pq_reply_hide(self->reply, line);
    }
}

static pq_status exchange(call *self, const char *url, const char *home, const char *signature,
                          pq_error *err)
{
    pq_http *http = self->http;
    const pq_http_request *request = self->request;
    PQ_AUTO_FREE char *origin = pq_url_origin(url);
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    pq_buffer_printf(&headers, "Accept-Encoding: identity\n%s", signature);
    if (request->range)
        pq_buffer_printf(&headers, "Range: bytes=%s\n", request->range);
    if (origin && home && strcmp(origin, home) == 0) {
        pq_buffer_printf(&headers, "%s%s", http->headers, request->headers ? request->headers : "");
        const pq_credential *credential = self->credential;
        if (credential->kind == PQ_BEARER_TOKEN)
            pq_buffer_printf(&headers, "Authorization: Bearer %s\n%s", credential->token,
                             credential->headers ? credential->headers : "");
        PQ_TRY(pq_sleep_until(http->quota_returns_ms, self->cancel, err));
    }
    pq_exchange one = {.url = url,
                       .headers = pq_buffer_text(&headers),
                       .most_bytes = request->most_bytes,
                       .stall_ms = stall_ms(self),
                       .on_body = request->on_body,
                       .context = request->context};
    pq_reply_free(self->reply);
    pq_status status =
        pq_transfer(http->transfers, &one, self->cancel, self->reply, &self->fault, err);
    hide_secrets(self);
    if (self->reply->status)
        http->has_answered = true;
    if (request->has_fallback && pq_reply_succeeded(self->reply))
        self->fault = PQ_FAULT_PERMANENT;
    return status;
}

static pq_status follow(call *self, const char *home, pq_error *err)
{
    const pq_http_request *request = self->request;
    for (unsigned hops = 0; self->reply->redirect; hops++) {
        PQ_AUTO_FREE char *next = pq_strdup(self->reply->redirect);
        PQ_AUTO_FREE char *origin = pq_url_origin(next);
        self->fault = PQ_FAULT_PERMANENT;
        if (!origin)
            return pq_fail(err, PQ_IO, "the server redirects to a URL that is not http or https");
        if (pq_lex_starts(self->reply->url, "https:") && !pq_lex_starts(origin, "https:"))
            return pq_fail(err, PQ_IO, "the server redirects from https to http, which is unsafe");
        if (request->stop_at && request->stop_at(request->context, self->reply))
            break;
        if (hops == MOST_REDIRECTS)
            return pq_fail(err, PQ_IO, "the server redirects more than %d times", MOST_REDIRECTS);
        PQ_TRY(exchange(self, next, home, "", err));
    }
    return PQ_OK;
}

static void remember_final_url(const call *self, const char *url)
{
    if (self->request->redirects == PQ_REDIRECTS_FOLLOW || !pq_reply_succeeded(self->reply))
        return;
    pq_cache_drop(self->http->final_urls, pq_bytes_of(url));
    const char *end = self->reply->url;
    if (strcmp(url, end) == 0 || pq_reply_is_html(self->reply)) /* a login is not the file's home */
        return;
    PQ_AUTO pq_blob *final_url = pq_blob_copy((pq_bytes){(const uint8_t *)end, strlen(end) + 1});
    pq_cache_put(self->http->final_urls, pq_bytes_of(url), final_url, final_url->size);
}

/* False if none is remembered, or if it has expired or failed, which forgets it. */
static bool try_final_url(call *self, const char *url, const char *home, pq_error *err)
{
    if (self->request->redirects != PQ_REDIRECTS_REUSE)
        return false;
    PQ_AUTO pq_blob *final_url = pq_cache_peek(self->http->final_urls, pq_bytes_of(url));
    if (!final_url)
        return false;
    if (exchange(self, (const char *)final_url->data, home, "", err) == PQ_OK &&
        pq_reply_succeeded(self->reply))
        return true;
    pq_cache_drop(self->http->final_urls, pq_bytes_of(url));
    return false;
}

static void free_attempt(pq_attempt *attempt)
{
    pq_buffer_free(&attempt->url);
    pq_buffer_free(&attempt->signature);
    pq_release(attempt->basis);
    pq_release(attempt->credential);
}

static bool refuses_credential(const call *self)
{
    const pq_http_service *service = &self->http->service;
    const pq_reply *reply = self->reply;
    if (reply->status == 401 || (reply->status == 403 && self->credential->kind == PQ_ANONYMOUS))
        return true;
    return reply->status >= 400 && service->refuses_credential &&
           service->refuses_credential(reply);
}

/* Another tool may have logged in since. An issuer gives a new token each time that it is asked, so
 * a second refusal in a row is believed. */
static pq_status replace_credential(call *self, bool *replaced, pq_error *err)
{
    if (self->has_new_credential || !refuses_credential(self))
        return PQ_OK;
    PQ_AUTO pq_credential *fresh = NULL;
    self->fault = PQ_FAULT_PERMANENT;
    PQ_TRY(
        pq_token_holder_replace(self->http->tokens, self->credential, self->cancel, &fresh, err));
    *replaced = self->has_new_credential = !pq_credential_equal(fresh, self->credential);
    return PQ_OK;
}

static pq_status ask(call *self, bool *recovered, pq_error *err)
{
    const pq_http_service *service = &self->http->service;
    const char *target = self->request->target;
    __attribute__((cleanup(free_attempt))) pq_attempt attempt = {.range = self->request->range};
    self->fault = PQ_FAULT_PERMANENT;
    PQ_TRY(pq_token_holder_get(self->http->tokens, self->cancel, &attempt.credential, err));
    if (service->prepare)
        PQ_TRY(service->prepare(service->context, target, self->cancel, &attempt, err));
    self->credential = attempt.credential;
    const char *url = attempt.url.size ? pq_buffer_text(&attempt.url) : target;
    PQ_AUTO_FREE char *home = service->origin ? pq_strdup(service->origin) : pq_url_origin(url);
    if (try_final_url(self, url, home, err))
        return PQ_OK;

    PQ_TRY(exchange(self, url, home, pq_buffer_text(&attempt.signature), err));
    *recovered = service->recover && !pq_reply_succeeded(self->reply) &&
                 self->recoveries < MOST_RECOVERIES &&
                 service->recover(service->context, target, &attempt, self->reply, self->cancel);
    if (*recovered)
        return PQ_OK;
    PQ_TRY(follow(self, home, err));
    remember_final_url(self, url);
    return replace_credential(self, recovered, err);
}

static pq_status try_once(call *self, pq_error *err)
{
    for (bool recovered = true; recovered; self->recoveries += recovered) {
        recovered = false;
        PQ_TRY(ask(self, &recovered, err));
    }
    const pq_http_request *request = self->request;
    self->fault = PQ_FAULT_TRANSIENT;
    if (pq_reply_asks_for_retry(self->reply))
        return pq_reply_fail(self->reply, err);
    if (!request->check || !pq_reply_succeeded(self->reply))
        return PQ_OK;
    pq_status status = request->check(request->context, self->reply, err);
    if (status != PQ_IO || ++self->wrong_replies == MOST_WRONG_REPLIES)
        self->fault = PQ_FAULT_PERMANENT;
    return status;
}

uint64_t pq_http_backoff_ms(unsigned failures)
{
    uint64_t most = PQ_MIN((uint64_t)FIRST_BACKOFF_MS << PQ_MIN(failures, 16), LONGEST_BACKOFF_MS);
    uint16_t chance = 0;
    return getrandom(&chance, sizeof chance, GRND_NONBLOCK) > 0 ? most - chance % (most / 2) : most;
}

/* Waits for the next try, or gives the failure back with the reason for stopping. */
static pq_status pause_or_give_up(call *self, pq_error *err)
{
    self->has_new_credential = false; /* the new one may expire in its turn */
    uint64_t wait_ms = pq_http_backoff_ms(self->failures++), left_ms = time_left_ms(self);
    uint64_t quota_ms = pq_reply_rate_limit_ms(self->reply);
    uint64_t asked_ms = quota_ms ? quota_ms : pq_reply_retry_after_ms(self->reply);
    if (self->request->once || self->fault == PQ_FAULT_PERMANENT ||
        (self->fault == PQ_FAULT_UNREACHABLE && !self->http->has_answered &&
         self->failures == FIRST_CONTACT_TRIES))
        return pq_error_status(err);
    if (asked_ms > left_ms)
        return pq_fail(err, PQ_IO, "%s; it asks for a wait of %llu s, which -o timeout forbids",
                       err->message, (unsigned long long)asked_ms / 1000);
    if (!left_ms)
        return pq_fail(err, PQ_IO, "%s; gave up after %u tries in %llu s (-o timeout)",
                       err->message, self->failures,
                       (unsigned long long)self->http->timeout_ms / 1000);
    if (quota_ms)
        self->http->quota_returns_ms = pq_clock_ms() + quota_ms;
    self->http->runtime->counters.retries++;
    return pq_sleep_until(pq_clock_ms() + PQ_MIN(asked_ms + wait_ms, left_ms), self->cancel, err);
}

pq_status pq_http_get(pq_http *http, const pq_http_request *request, const pq_cancel *cancel,
                      pq_reply *reply, pq_error *err)
{
    call self = {.http = http,
                 .request = request,
                 .cancel = cancel,
                 .reply = reply,
                 .deadline_ms = pq_clock_ms() + http->timeout_ms};
    pq_status status = PQ_OK;
    while (status == PQ_OK && try_once(&self, err) != PQ_OK)
        status = pause_or_give_up(&self, err);
    if (status == PQ_IO && (self.fault != PQ_FAULT_PERMANENT || self.failures > 1))
        return err->status = PQ_UNAVAILABLE;
    return status;
}

pq_status pq_http_get_document(pq_http *http, const char *target, const pq_cancel *cancel,
                               pq_reply *reply, pq_error *err)
{
    pq_http_request request = {.target = target, .most_bytes = LARGEST_DOCUMENT_BYTES};
    PQ_TRY(pq_http_get(http, &request, cancel, reply, err));
    if (reply->status != 200)
        return pq_reply_fail(reply, err);
    if (reply->cut)
        return pq_fail(err, PQ_LIMIT, "the listing is over the limit of 64 MiB");
    return PQ_OK;
}
