#include "store/http/refusal.h"

#include <ctype.h>

#include "store/http/xml.h"
#include "store/json.h"
#include "store/lexer.h"

enum { SHORTEST_SECRET = 6, LONGEST_WORD = 19, MOST_QUOTED_BYTES = 320 };

/* What a server says of a fault. Either may be NULL. */
typedef struct {
    char *code, *message;
} complaint;

#define AUTO_COMPLAINT __attribute__((cleanup(free_complaint)))

static void free_complaint(complaint *said)
{
    free(said->code);
    free(said->message);
}

static void keep_first(char **kept, const char *text)
{
    if (!*kept && text)
        *kept = pq_strdup(text);
}

static void read_element(void *context, const pq_xml_element *element)
{
    complaint *said = context;
    if (strcmp(element->name, "Code") == 0)
        keep_first(&said->code, element->text);
    else if (strcmp(element->name, "Message") == 0)
        keep_first(&said->message, element->text);
}

/* `error` is a code in OAuth 2, and an object in Google's and Iceberg's APIs. */
static void read_json(pq_bytes body, complaint *said)
{
    json_auto_t *root = pq_json_load(body);
    const json_t *error = json_object_get(root, "error");
    keep_first(&said->code,
               pq_json_member_text(json_array_get(json_object_get(error, "errors"), 0), "reason"));
    keep_first(&said->code, pq_json_member_text(error, "type"));
    keep_first(&said->message, pq_json_member_text(error, "message"));
    keep_first(&said->message, pq_json_member_text(root, "error_description"));
    keep_first(&said->message, pq_json_member_text(root, "message"));
    const char *text = pq_json_member_text(root, "error");
    keep_first(text && strchr(text, ' ') ? &said->message : &said->code, text);
}

/* Google Cloud Storage refuses a download in plain text, and in JSON gives one reason for a missing
 * bucket and a missing object. So these faults are told by their words. */
static void read_google(const pq_reply *reply, complaint *said)
{
    static const struct {
        const char *words, *code;
    } faults[] = {{"specified bucket does not exist", "NoSuchBucket"},
                  {"requester pays bucket", "UserProjectMissing"},
                  {"rate limit exceeded", "rateLimitExceeded"}};
    pq_bytes body = pq_buffer_bytes(&reply->body);
    if (!pq_reply_header(reply, "X-GUploader-UploadID"))
        return;
    if (!said->message && body.size && isalpha(*body.data))
        said->message = pq_lex_copy(body);
    /* This one quotes the object's name, which may have any words. */
    if (!said->message || pq_lex_starts(said->message, "No such object"))
        return;
    for (size_t i = 0; i < PQ_COUNT(faults); i++) {
        if (strcasestr(said->message, faults[i].words)) {
            free(said->code);
            said->code = pq_strdup(faults[i].code);
        }
    }
}

/* SeaweedFS says so with a 500, which no retry cures. */
static void read_seaweed(complaint *said)
{
    if (!said->message || !strstr(said->message, "table bucket ") ||
        !strstr(said->message, " not found"))
        return;
    free(said->code);
    said->code = pq_strdup(PQ_NO_TABLE_BUCKET);
}

static complaint read_complaint(const pq_reply *reply)
{
    complaint said = {0};
    keep_first(&said.code, pq_reply_header(reply, "X-Error-Code"));
    keep_first(&said.code, pq_reply_header(reply, "x-ms-error-code"));
    keep_first(&said.message, pq_reply_header(reply, "X-Error-Message"));
    pq_bytes body = pq_buffer_bytes(&reply->body);
    if (pq_xml_read(body, read_element, &said, &(pq_error){0}) != PQ_OK) {
        read_json(body, &said);
        read_google(reply, &said);
        read_seaweed(&said);
    }
    return said;
}

char *pq_reply_error_code(const pq_reply *reply)
{
    AUTO_COMPLAINT complaint said = read_complaint(reply);
    return PQ_STEAL(said.code);
}

static bool is_among(const char *code, const char *const *codes)
{
    for (; code && *codes; codes++)
        if (strcmp(code, *codes) == 0)
            return true;
    return false;
}

bool pq_reply_has_error_code(const pq_reply *reply, const char *const *codes)
{
    PQ_AUTO_FREE char *code = pq_reply_error_code(reply);
    return is_among(code, codes);
}

/* 520 to 524 are Cloudflare's ways to say that the server behind it failed. */
bool pq_reply_asks_for_retry(const pq_reply *reply)
{
    static const long transient[] = {408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524};
    for (size_t i = 0; i < PQ_COUNT(transient); i++)
        if (reply->status == transient[i])
            return !pq_reply_has_error_code(reply, (const char *const[]){PQ_NO_TABLE_BUCKET, NULL});
    static const char *const of_google[] = {"rateLimitExceeded", "userRateLimitExceeded", NULL};
    if (reply->status == 403)
        return pq_reply_has_error_code(reply, of_google);
    static const char *const of_aws[] = {"RequestTimeout", "Throttling", "IDPCommunicationError",
                                         NULL};
    return reply->status == 400 && pq_reply_has_error_code(reply, of_aws);
}

void pq_reply_hide(pq_reply *reply, pq_bytes secret)
{
    if (pq_reply_succeeded(reply) || secret.size < SHORTEST_SECRET || !reply->body.size)
        return;
    uint8_t *at = reply->body.data, *end = at + reply->body.size;
    for (; (at = memmem(at, (size_t)(end - at), secret.data, secret.size)); at += secret.size)
        memset(at, '*', secret.size);
}

/* OWNER/NAME, or the address of its page. The Hub's tokens have no slash. */
static bool names_repository(const char *word, size_t length)
{
    return memchr(word, '/', length) && strcspn(word, "?@=") >= length;
}

/* A server may quote the key, token or signature that it refuses. Those are long words. Azure puts
 * a request's id and time on further lines. */
static void add_without_secrets(pq_buffer *out, const char *text, bool is_gated)
{
    for (size_t end = out->size + MOST_QUOTED_BYTES; !strchr("\r\n", *text) && out->size < end;) {
        size_t length = strcspn(text, " \r\n");
        pq_buffer_add_byte(out, ' ');
        bool is_permission =
            pq_lex_starts(text + (*text == '\''), "storage.objects."); /* Google's */
        if (length > LONGEST_WORD && !is_permission &&
            !(is_gated && names_repository(text, length)))
            pq_buffer_add_text(out, "...");
        else
            pq_buffer_add(out, text, length);
        text += length + strspn(text + length, " ");
    }
}

static pq_status judge_code(pq_status by_number, const char *code)
{
    /* Any other code with a 403 blames the keys, the clock, the account or the repository. */
    static const char *const of_one_file[] = {
        "AccessDenied", "InvalidObjectState", "AuthorizationPermissionMismatch",
        "forbidden",    "ForbiddenException", NULL};
    static const char *const of_whole_source[] = {"NoSuchBucket", "ContainerNotFound",
                                                  "RepoNotFound", "RevisionNotFound", NULL};
    static const char *const denied_with_409[] = {"BlobArchived", "BlobBeingRehydrated",
                                                  "PublicAccessNotPermitted", NULL};
    if (is_among(code, denied_with_409))
        return PQ_DENIED;
    if (by_number == PQ_DENIED && code && !is_among(code, of_one_file))
        return PQ_REFUSED;
    if (by_number == PQ_NOT_FOUND && is_among(code, of_whole_source))
        return PQ_IO;
    if (code && strcmp(code, "UserProjectMissing") == 0) /* a 400, though the caller is at fault */
        return PQ_REFUSED;
    /* S3 refuses a session's token with a 400. */
    return by_number == PQ_IO && code && strstr(code, "Token") ? PQ_REFUSED : by_number;
}

static void add_servers_words(pq_buffer *out, const complaint *said)
{
    if (said->code)
        pq_buffer_printf(out, " (%.64s)", said->code);
    if (said->message) {
        pq_buffer_add_byte(out, ':');
        add_without_secrets(out, said->message, said->code && strcmp(said->code, "GatedRepo") == 0);
    }
}

pq_status pq_reply_fail(const pq_reply *reply, pq_error *err)
{
    static const struct {
        long code;
        const char *words;
        pq_status status;
    } known[] = {
        {400, " Bad Request", PQ_IO},
        {401, " Unauthorized", PQ_REFUSED},
        {403, " Forbidden", PQ_DENIED},
        {404, " Not Found", PQ_NOT_FOUND},
        {407, " Proxy Authentication Required", PQ_REFUSED},
        {410, " Gone", PQ_NOT_FOUND},
        {429, " Too Many Requests", PQ_IO},
        {500, " Internal Server Error", PQ_IO},
        {502, " Bad Gateway", PQ_IO},
        {503, " Service Unavailable", PQ_IO},
        {504, " Gateway Timeout", PQ_IO},
        {0, "", PQ_IO},
    };
    size_t i = 0;
    while (known[i].code && known[i].code != reply->status)
        i++;
    PQ_AUTO_BUFFER pq_buffer words = {0};
    AUTO_COMPLAINT complaint said = read_complaint(reply);
    add_servers_words(&words, &said);
    pq_status status = judge_code(known[i].status, said.code);
    return pq_fail(err, status, "the server answered %ld%s%s", reply->status, known[i].words,
                   pq_buffer_text(&words));
}
