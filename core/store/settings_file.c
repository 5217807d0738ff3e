#include "store/settings_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/ascii.h"

#define LARGEST_FILE_BYTES PQ_MIB

pq_status pq_settings_file_read(const char *path, pq_buffer *text, pq_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return pq_fail_errno(err, errno, "%s", path);
    PQ_AUTO_FREE uint8_t *data = pq_realloc(NULL, LARGEST_FILE_BYTES + 1, 1);
    pq_bytes raw = {data, fread(data, 1, LARGEST_FILE_BYTES + 1, file)}, bom;
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return pq_fail_errno(err, failure, "%s", path);
    if (raw.size > LARGEST_FILE_BYTES)
        return pq_fail(err, PQ_LIMIT, "%s: it is over the limit of 1 MiB", path);
    if (pq_bytes_starts(raw, "\xFF\xFE") || pq_bytes_starts(raw, "\xFE\xFF"))
        return pq_fail(err, PQ_INVALID, "%s: it is UTF-16; save it as UTF-8", path);
    if (pq_bytes_starts(raw, "\xEF\xBB\xBF"))
        pq_take(&raw, 3, &bom);
    pq_buffer_add(text, raw.data, raw.size);
    return PQ_OK;
}

pq_status pq_secret_file_read(const char *path, pq_buffer *text, pq_error *err)
{
    if (access(path, R_OK) != 0)
        return pq_fail_errno(err, errno, "it must be the path of a file that can be read");
    return pq_settings_file_read(path, text, err);
}
