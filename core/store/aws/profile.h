/* One profile of AWS's two settings files, as they are at one moment. */
#pragma once

#include "base/buffer.h"

/* Which profile, and in which files. The paths are absolute, or NULL. */
typedef struct {
    char *name, *config_path, *credentials_path;
    char *home, *directory; /* the user's, and the one that we were started in */
    bool from_option;       /* which turns the keys in the environment off, as in AWS's own tools */
    bool named;             /* so it must exist */
    int directory_fd;       /* where credential_process runs; -1 for the working directory */
} pq_aws_profile_spec;

/* Call it before the daemon leaves the directory that the user started it in. */
pq_aws_profile_spec pq_aws_profile_spec_find(const char *profile_option);
void pq_aws_profile_spec_free(pq_aws_profile_spec *spec);

/* The trimmed text of a file that a setting names, relative to the spec's directory. */
PQ_CHECKED pq_status pq_aws_token_file_read(const pq_aws_profile_spec *spec, const char *typed,
                                            char **out, pq_error *err);

enum { PQ_AWS_MOST_CHAINED_ROLES = 16 };

typedef struct {
    const pq_aws_profile_spec *spec;
    const char *name;
    pq_buffer config, credentials;
    pq_error unreadable; /* why a file that exists was taken as empty; PQ_OK if none was */
} pq_aws_profile;

#define PQ_AUTO_PROFILE __attribute__((cleanup(pq_aws_profile_free)))
void pq_aws_profile_free(pq_aws_profile *profile);

/* A file that does not exist or may not be read is empty, as in AWS's own tools. */
PQ_CHECKED pq_status pq_aws_profile_read(const pq_aws_profile_spec *spec, pq_aws_profile *out,
                                         pq_error *err);

/* Another profile of the same files. It borrows everything, so it is not to be freed. */
pq_aws_profile pq_aws_profile_sibling(const pq_aws_profile *profile, const char *name);
PQ_CHECKED pq_status pq_aws_profile_check_exists(const pq_aws_profile *profile, pq_error *err);

/* For when something was not found: fails if it may be in a file that could not be read. */
PQ_CHECKED pq_status pq_aws_profile_check_readable(const pq_aws_profile *profile, pq_error *err);

/* Each gives text for the caller to free, or NULL. See pq_ini_get() for `parent`. */
char *pq_aws_profile_credential(const pq_aws_profile *profile, const char *key);
char *pq_aws_profile_config(const pq_aws_profile *profile, const char *parent, const char *key);
char *pq_aws_profile_get(const pq_aws_profile *profile, const char *key); /* from either */
bool pq_aws_profile_has(const pq_aws_profile *profile, const char *key);

/* The variable, unless that is NULL or unset, or else the profile's key. A flag is on if `true`. */
char *pq_aws_setting(const pq_aws_profile *profile, const char *variable, const char *key);
bool pq_aws_flag(const pq_aws_profile *profile, const char *variable, const char *key);
