/* URLs as text. */
#pragma once

#include "base/buffer.h"

#define PQ_SCHEME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+"

/* Writes each byte outside A-Za-z0-9-._~ and `keep` as upper-case %XX: the one spelling that every
 * S3 server signs as we do. */
void pq_url_encode(pq_buffer *out, const char *text, const char *keep);

/* Adds NAME=VALUE to a query or a form, after an & unless it is the first. Nothing for a NULL
 * value.
 */
void pq_url_add_field(pq_buffer *fields, const char *name, const char *value);

/* For a path and query as typed or linked: encodes only what a URL cannot hold, such as a space, or
 * a % in the path that starts no escape. */
void pq_url_encode_typed(pq_buffer *out, const char *text);

/* The path, still encoded, that a link on `page` leads to; NULL if it leaves the page's host. */
char *pq_url_follow(const char *page, const char *link);

/* Whether the paths of two http(s) URLs end in the same name, with or without a slash after it. */
bool pq_url_same_name(const char *a, const char *b);

/* "https://host:8443", in lower case, without user or default port. NULL unless it is http(s). */
char *pq_url_origin(const char *url);

/* Of an http(s) URL: what follows the host and port. */
const char *pq_url_after_host(const char *url);

/* Checks the root URL of a service, and gives it with no slash at the end. */
PQ_CHECKED pq_status pq_url_endpoint(const char *typed, char **out, pq_error *err);
