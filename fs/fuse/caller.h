/* What /proc says of the thread behind a request. Its ID is 0 if it lives outside our namespace. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether its name is one of `names`, which have colons between. False if that cannot be told. */
bool pq_caller_is_named(pid_t thread, const char *names);

/* Whether a signal that asks it to end is pending. True if that cannot be told. */
bool pq_caller_is_ending(pid_t thread);
