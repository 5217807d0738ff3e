/* The spec asks for "NAME version 1.2.3 (build HASH)". Writers leave out any part of that, put a
 * "v" before the version, and give it one number or seven. */
#include <ctype.h>

#include "parquet/footer_private.h"

static unsigned take_number(const char **text)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    *text = end;
    return (unsigned)PQ_MIN(number, UINT32_MAX);
}

static const char *find_version(const char *text)
{
    for (const char *at = text; (at = strchr(at, ' '));) {
        at++;
        if (strncmp(at, "(build", 6) == 0)
            break;
        const char *digits = at + (*at == 'v');
        if (isdigit((unsigned char)*digits))
            return at;
    }
    return NULL;
}

static void parse_version(const char *text, pq_creator *creator)
{
    unsigned *parts[] = {&creator->major, &creator->minor, &creator->patch};
    creator->has_version = true;
    text += *text == 'v';
    for (size_t i = 0; i < PQ_COUNT(parts) && isdigit((unsigned char)*text); i++) {
        *parts[i] = take_number(&text);
        text += *text == '.';
    }
}

pq_creator pq_creator_parse(pq_bytes created_by)
{
    char text[256] = "";
    size_t size = 0;
    for (size_t i = 0; i < created_by.size && size < sizeof text - 1; i++)
        if (size || created_by.data[i] != ' ')
            text[size++] = (char)tolower(created_by.data[i]);

    pq_creator creator = {0};
    const char *version = find_version(text);
    if (version)
        parse_version(version, &creator);

    const char *ends[] = {version, strstr(text, " version"), strchr(text, '(')};
    for (size_t i = 0; i < PQ_COUNT(ends); i++)
        if (ends[i])
            size = PQ_MIN(size, (size_t)(ends[i] - text));
    while (size && text[size - 1] == ' ')
        size--;
    memcpy(creator.name, text, PQ_MIN(size, sizeof creator.name - 1));
    return creator;
}

bool pq_creator_before(const pq_creator *creator, const char *name, unsigned major, unsigned minor,
                       unsigned patch)
{
    if (strcmp(creator->name, name) != 0)
        return false;
    if (!creator->has_version)
        return true;
    if (creator->major != major)
        return creator->major < major;
    return creator->minor != minor ? creator->minor < minor : creator->patch < patch;
}
