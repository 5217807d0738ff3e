/* Which sed commands report a read that fails.
 *
 * For the address `$`, and for `n` and `N`, GNU sed looks one byte ahead. If that read fails it
 * takes the file to have ended, and exits with 0. */
#pragma once

#include "fuse/invocation.h"

/* True only if every script is on the command line, and has nothing but s, y, p, d, q, = and braces
 * at line numbers and patterns. */
bool pq_sed_is_simple(const pq_invocation *command);
