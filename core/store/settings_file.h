/* Reading a small text file that a person wrote: headers, a token or AWS's settings. */
#pragma once

#include "base/buffer.h"

/* Reads the file as UTF-8 with no BOM, also if it was saved as UTF-16. */
PQ_CHECKED pq_status pq_settings_file_read(const char *path, pq_buffer *text, pq_error *err);
