#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <time.h>
#include <utf8proc.h>

#include "base/cancel.h"

enum { KEPT_LINES = 100, LINE_BYTES = 4096 };

typedef struct {
    time_t when;
    char *text;
} line;

struct pq_log {
    pthread_mutex_t lock;
    _Atomic pq_log_sink sink;
    size_t count; /* of all lines ever; the latest are in the ring */
    line ring[KEPT_LINES];

    pthread_mutex_t stderr_lock;
    bool shows_status;
};

bool pq_is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void pq_buffer_add_printable(pq_buffer *out, pq_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t length =
            utf8proc_iterate(text.data + at, (utf8proc_ssize_t)(text.size - at), &code);
        if (length < 1 || pq_is_control(code)) {
            pq_buffer_printf(out, "\\x%02X", text.data[at++]);
        } else {
            pq_buffer_add(out, text.data + at, (size_t)length);
            at += (size_t)length;
        }
    }
}

pq_log *pq_log_new(pq_log_sink sink)
{
    pq_log *log = pq_alloc(1, sizeof *log);
    pthread_mutex_init(&log->lock, NULL);
    pthread_mutex_init(&log->stderr_lock, NULL);
    log->sink = sink;
    return log;
}

void pq_log_free(pq_log *log)
{
    for (size_t i = 0; i < KEPT_LINES; i++)
        free(log->ring[i].text);
    free(log);
}

void pq_log_redirect(pq_log *log, pq_log_sink sink)
{
    log->sink = sink;
}

static bool keep(pq_log *log, const char *text, bool once)
{
    PQ_LOCK(&log->lock);
    for (size_t i = 0; once && i < PQ_MIN(log->count, KEPT_LINES); i++)
        if (strcmp(log->ring[i].text, text) == 0)
            return false;
    time_t now = time(NULL);
    const line *last = &log->ring[(log->count + KEPT_LINES - 1) % KEPT_LINES];
    if (last->text && now - last->when <= 1 && strcmp(last->text, text) == 0)
        return false;
    line *slot = &log->ring[log->count++ % KEPT_LINES];
    free(slot->text);
    *slot = (line){now, pq_strdup(text)};
    return true;
}

static const char erase_line[] = "\r\033[K";

void pq_log_set_status(pq_log *log, const char *text)
{
    PQ_LOCK(&log->stderr_lock);
    if (text || log->shows_status)
        fprintf(stderr, "%s%s", erase_line, text ? text : "");
    log->shows_status = text != NULL;
}

static void print(pq_log *log, const char *text)
{
    PQ_LOCK(&log->stderr_lock);
    fprintf(stderr, "%sparquetfs: %s\n", log->shows_status ? erase_line : "", text);
    log->shows_status = false;
}

PQ_PRINTF(3, 0) static void add(pq_log *log, bool once, const char *format, va_list args)
{
    char raw[LINE_BYTES];
    vsnprintf(raw, sizeof raw, format, args);

    PQ_AUTO_BUFFER pq_buffer escaped = {0};
    pq_buffer_add_printable(&escaped, pq_bytes_of(raw));
    const char *text = pq_buffer_text(&escaped);
    if (!keep(log, text, once))
        return;
    if (log->sink == PQ_LOG_STDERR)
        print(log, text);
    else if (log->sink == PQ_LOG_SYSLOG)
        syslog(LOG_WARNING, "%s", text);
}

void pq_log_add(pq_log *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add(log, false, format, args);
    va_end(args);
}

void pq_log_add_once(pq_log *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add(log, true, format, args);
    va_end(args);
}

void pq_log_copy(pq_log *log, pq_buffer *out)
{
    PQ_LOCK(&log->lock);
    for (size_t i = log->count - PQ_MIN(log->count, KEPT_LINES); i < log->count; i++) {
        const line *kept = &log->ring[i % KEPT_LINES];
        char stamp[32];
        struct tm parts;
        strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&kept->when, &parts));
        pq_buffer_printf(out, "%s %s\n", stamp, kept->text);
    }
}

bool pq_is_printable(const char *text)
{
    PQ_AUTO_BUFFER pq_buffer shown = {0};
    pq_buffer_add_printable(&shown, pq_bytes_of(text));
    return shown.size == strlen(text);
}
