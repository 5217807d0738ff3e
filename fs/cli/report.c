#include "cli/commands.h"

#include <stdarg.h>

void pq_print_line(FILE *to, const char *format, ...)
{
    char raw[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof raw, format, args);
    va_end(args);

    PQ_AUTO_BUFFER pq_buffer line = {0};
    pq_buffer_add_printable(&line, pq_bytes_of(raw));
    fprintf(to, "%s\n", pq_buffer_text(&line));
}

int pq_report(const pq_error *err)
{
    if (err->status != PQ_CANCELLED)
        pq_print_line(stderr, "parquetfs: %s", err->message);
    return PQ_EXIT_FAILURE;
}
