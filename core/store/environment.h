/* Environment variables. One that is empty counts as unset, and gives NULL. */
#pragma once

const char *pq_environment(const char *name);

/* These drop the white space that pasting leaves around a value, and give text to free. */
char *pq_environment_trimmed(const char *name);
char *pq_environment_either(const char *first, const char *second);
