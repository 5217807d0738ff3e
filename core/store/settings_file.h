/* Reading a small text file that a person wrote: headers, a token or AWS's settings. */
#pragma once

#include "base/buffer.h"

/* Adds the file to `text`, without any UTF-8 BOM. It refuses UTF-16, and a file over 1 MiB. */
PQ_CHECKED pq_status pq_settings_file_read(const char *path, pq_buffer *text, pq_error *err);

/* The same, but a path that leads nowhere is not quoted: people put the secret itself in settings
 * that should name its file. */
PQ_CHECKED pq_status pq_secret_file_read(const char *path, pq_buffer *text, pq_error *err);
