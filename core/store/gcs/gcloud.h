/* The settings of Google's gcloud program, read from its files. The program is never run. */
#pragma once

#include "base/buffer.h"

/* Where the settings are. The paths are absolute, or both NULL if there is no home. */
typedef struct {
    char *directory;
    char *configuration; /* the file of the one that was active */
} pq_gcloud;

/* Call it before the daemon leaves the directory that the user started it in. Free `out` even after
 * a failure. */
PQ_CHECKED pq_status pq_gcloud_find(pq_gcloud *out, pq_error *err);
void pq_gcloud_free(pq_gcloud *gcloud);

/* The path of a file in the directory, to free; NULL if there is no such file. */
char *pq_gcloud_file(const pq_gcloud *gcloud, const char *name);

/* The file in which `gcloud auth login` left an account's credentials; likewise. */
char *pq_gcloud_login_file(const pq_gcloud *gcloud, const char *account);

/* Adds the configuration's text as it is now. One that does not exist is empty. */
PQ_CHECKED pq_status pq_gcloud_read(const pq_gcloud *gcloud, pq_buffer *properties, pq_error *err);

/* From $CLOUDSDK_SECTION_NAME, or else from that text. To free; NULL if it is unset or empty. */
char *pq_gcloud_property(pq_bytes properties, const char *section, const char *name);
bool pq_gcloud_property_is_true(pq_bytes properties, const char *section, const char *name);
