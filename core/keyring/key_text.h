/* Keys as people write them, and the file of -o key_file. No error quotes any of the text. */
#pragma once

#include "base/aes.h"
#include "base/buffer.h"

/* Whether `text` starts with hex:, base64: or text:. */
bool pq_key_text_has_form(pq_bytes text);

/* Adds the bytes that such a text stands for, however many they are. */
PQ_CHECKED pq_status pq_key_text_decode(pq_bytes text, pq_buffer *out, pq_error *err);

/* The same, for a key. It may be in quotes, and have blank space around it. */
PQ_CHECKED pq_status pq_key_text_parse(pq_bytes text, pq_aes_key *out, pq_error *err);

/* Lines of NAME = KEY. Shared and frozen. */
typedef struct pq_key_file pq_key_file;

PQ_CHECKED pq_status pq_key_file_parse(pq_bytes text, pq_key_file **out, pq_error *err);

/* Whether it has a key that is none of these, under any name. */
bool pq_key_file_has_other(const pq_key_file *file, const pq_aes_key *keys, size_t count);

/* Gives the keys that have this name, and how many they are. `file` may be NULL. */
const pq_aes_key *pq_key_file_find(const pq_key_file *file, const char *name, size_t *count);
