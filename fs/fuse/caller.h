/* What /proc says of the thread behind a request. Its ID is 0 if it lives outside our namespace. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

/* The kernel's name for it, which is cut short; NULL if that cannot be told. */
char *pq_caller_name(pid_t thread);

/* The name of the file that it runs, past any symbolic link and with no directory; NULL if that
 * cannot be told, as of another user's process. */
char *pq_caller_executable(pid_t thread);

/* Whether the first 512 KiB of that file hold this text. */
bool pq_caller_executable_has(pid_t thread, const char *mark);

/* Whether a name that the kernel keeps is `whole`, or what is left of it. */
bool pq_caller_name_is(const char *name, pq_bytes whole);

pid_t pq_caller_process(pid_t thread); /* 0 if that cannot be told */

/* Adds its process's arguments, each ended by a NUL, up to `most` bytes. Adds nothing if they
 * cannot be told. It may wait for that process's page faults. */
void pq_caller_arguments(pid_t thread, size_t most, pq_buffer *out);

/* Whether a signal that asks it to end is pending. True if that cannot be told. */
bool pq_caller_is_ending(pid_t thread);
