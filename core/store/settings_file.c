#include "store/settings_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#include "base/ascii.h"

#define LARGEST_FILE_BYTES PQ_MIB

static bool add_utf16(pq_buffer *out, pq_bytes text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    size_t room = 2 * text.size;
    char *from = (char *)text.data, *to = (char *)pq_buffer_room(out, room);
    bool converted = iconv(converter, &from, &text.size, &to, &room) != (size_t)-1;
    out->size = (size_t)(to - (char *)out->data);
    iconv_close(converter);
    return converted;
}

pq_status pq_settings_file_read(const char *path, pq_buffer *text, pq_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return pq_fail_errno(err, errno, "%s", path);
    PQ_AUTO_FREE uint8_t *data = pq_realloc(NULL, LARGEST_FILE_BYTES + 1, 1);
    pq_bytes raw = {data, fread(data, 1, LARGEST_FILE_BYTES + 1, file)}, mark;
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return pq_fail_errno(err, failure, "%s", path);
    if (raw.size > LARGEST_FILE_BYTES)
        return pq_fail(err, PQ_LIMIT, "%s: it is over the limit of 1 MiB", path);
    if (pq_bytes_starts(raw, "\xFF\xFE") || pq_bytes_starts(raw, "\xFE\xFF"))
        return add_utf16(text, raw) ? PQ_OK : pq_fail(err, PQ_INVALID, "%s: bad UTF-16", path);
    if (pq_bytes_starts(raw, "\xEF\xBB\xBF"))
        pq_take(&raw, 3, &mark);
    pq_buffer_add(text, raw.data, raw.size);
    return PQ_OK;
}
