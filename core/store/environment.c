#include "store/environment.h"

#include "store/lexer.h"

const char *pq_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *pq_environment_trimmed(const char *name)
{
    const char *value = getenv(name);
    return value ? pq_lex_trimmed(pq_bytes_of(value)) : NULL;
}

char *pq_environment_either(const char *first, const char *second)
{
    char *value = pq_environment_trimmed(first);
    return value ? value : pq_environment_trimmed(second);
}
