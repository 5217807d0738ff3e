/* The settings files of aws, gcloud and az, which all have the syntax of Python's configparser. */
#pragma once

#include "base/buffer.h"

/* Looks in such a file for `key` in [section], or indented under `parent =` there if that is
 * not NULL. Lines that continue a command are joined with LF. NULL if it is absent or empty. With a
 * NULL key, "" if the section is there. */
char *pq_ini_get(pq_bytes text, const char *section, const char *parent, const char *key);
