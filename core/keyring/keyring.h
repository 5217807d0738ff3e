/* The user's keys: those in -o key_file, and those that -o key_command prints. Safe for any thread.
 * No message holds a key. */
#pragma once

#include "base/cancel.h"
#include "keyring/material.h"

/* Any may be NULL or 0. The strings are borrowed for the life of the keyring. */
typedef struct {
    const char *key_file, *key_command, *aad_prefix;
    unsigned timeout_seconds; /* of the command; 0 for the usual */
    bool trusts_footers;      /* whose signatures cannot be confirmed */
    const char *refusal;      /* why no file may be decrypted after all */
} pq_keyring_options;

typedef struct pq_keyring pq_keyring;

/* Reads the key file. With neither that nor a command there is no keyring, and this gives NULL,
 * which all the other functions accept. */
PQ_CHECKED pq_status pq_keyring_open(const pq_keyring_options *options, pq_keyring **out,
                                     pq_error *err);
void pq_keyring_close(pq_keyring *keyring);

PQ_CHECKED pq_status pq_keyring_check_allowed(const pq_keyring *keyring, pq_error *err);
bool pq_keyring_trusts_footers(const pq_keyring *keyring);
pq_bytes pq_keyring_aad_prefix(const pq_keyring *keyring); /* empty if none was given */

typedef struct {
    const pq_key_material *material;
    const char *const *names; /* besides its id: "footer", or the column's; at least one */
    size_t name_count;

    /* Whether a key decrypts what it should. Each one that is a candidate is tried. */
    bool (*fits)(void *context, const pq_aes_key *key);
    void *context;

    const pq_aes_key *taken; /* is set to the key file's key that fits, if one does */
} pq_wanted_key;

/* Succeeds when `fits` has said yes. PQ_NOT_FOUND if there was no key to try, PQ_DENIED if none
 * fits, and PQ_REFUSED if the command failed. It runs once for a key, whether or not it fails. */
PQ_CHECKED pq_status pq_keyring_find(pq_keyring *keyring, pq_wanted_key *wanted,
                                     const pq_cancel *cancel, pq_error *err);

/* Whether the user may have any key besides these of the key file. */
bool pq_keyring_may_have_other(const pq_keyring *keyring, const pq_aes_key *keys, size_t count);
