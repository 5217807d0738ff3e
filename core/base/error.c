#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A place is cut short so that a very long name cannot push the cause out of the message. */
enum { PLACE_BYTES = 400 };

void pq_error_set(pq_error *err, pq_status status, const char *format, ...)
{
    pq_error fresh = {.status = status}; /* the arguments may point into the old message */
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

static void prefix(pq_error *err, const char *format, va_list args)
{
    char place[PLACE_BYTES];
    vsnprintf(place, sizeof place, format, args);
    pq_error_set(err, err->status, "%s: %s", place, err->message);
}

void pq_error_prefix(pq_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    prefix(err, format, args);
    va_end(args);
}

static pq_status status_of(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR: return PQ_NOT_FOUND;
    case EACCES:
    case EPERM: return PQ_DENIED;
    case ESTALE: return PQ_STALE;
    default: return PQ_IO;
    }
}

void pq_error_set_errno(pq_error *err, int number, const char *format, ...)
{
    char words[128];
    pq_error_set(err, status_of(number), "%s", strerror_r(number, words, sizeof words));
    va_list args;
    va_start(args, format);
    prefix(err, format, args);
    va_end(args);
}
