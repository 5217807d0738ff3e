#include "store/http/headers.h"

#include <ctype.h>

#include "base/ascii.h"
#include "store/lexer.h"

static bool is_header_name(pq_bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum(name.data[i]) && (!name.data[i] || !strchr("!#$%&'*+-.^_`|~", name.data[i])))
            return false;
    return name.size > 0;
}

bool pq_header_value_is_safe(pq_bytes value)
{
    for (size_t i = 0; i < value.size; i++)
        if (iscntrl(value.data[i]) && value.data[i] != '\t')
            return false;
    return true;
}

/* These come along when a request's headers are copied from a browser. */
static bool is_ours_to_send(pq_bytes name)
{
    static const char *const ours[] = {
        "Range",    "Accept-Encoding", "Content-Length",    "Transfer-Encoding",   "Connection",
        "If-Range", "If-None-Match",   "If-Modified-Since", "If-Unmodified-Since",
    };
    for (size_t i = 0; i < PQ_COUNT(ours); i++)
        if (pq_bytes_is_any_case(name, ours[i]))
            return true;
    return false;
}

pq_status pq_header_file_parse(pq_bytes text, pq_buffer *headers, pq_error *err)
{
    pq_bytes line, name, value;
    for (unsigned number = 1; pq_lex_line(&text, &line); number++) {
        line = pq_bytes_trim(line);
        if (!line.size || pq_bytes_starts(line, "#"))
            continue;
        if (!pq_lex_split(line, ':', &name, &value) || !is_header_name(name))
            return pq_fail(err, PQ_INVALID, "line %u is not of the form Name: value", number);
        if (!value.size)
            return pq_fail(err, PQ_INVALID, "line %u has no value after its colon", number);
        if (!pq_header_value_is_safe(value))
            return pq_fail(err, PQ_INVALID, "line %u has a control character", number);
        if (!is_ours_to_send(name))
            pq_buffer_printf(headers, "%.*s: %.*s\n", PQ_BYTES_ARG(name), PQ_BYTES_ARG(value));
    }
    return PQ_OK;
}
