#include "fuse/sed.h"

#define DIGITS "0123456789"

/* Each skip_ function gives what follows its part of a script, or NULL if that part is not there.
 */

static const char *skip_through(const char *script, char delimiter)
{
    for (; *script != delimiter; script++) {
        script += *script == '\\';
        if (!*script)
            return NULL;
    }
    return script + 1;
}

/* An address may be empty. */
static const char *skip_address(const char *script)
{
    if (*script != '/')
        return script + strspn(script, DIGITS "~+");
    script = skip_through(script + 1, '/');
    return script ? script + (*script == 'I') : NULL;
}

/* What follows the letter s or y. */
static const char *skip_replacement(const char *script)
{
    char delimiter = *script;
    script = delimiter ? skip_through(script + 1, delimiter) : NULL;
    script = script ? skip_through(script, delimiter) : NULL;
    return script ? script + strspn(script, DIGITS "gpiI") : NULL;
}

static const char *skip_command(const char *script)
{
    script = skip_address(script);
    if (script && *script == ',')
        script = skip_address(script + 1);
    if (!script)
        return NULL;
    script += strspn(script, " !");
    if (*script == 's' || *script == 'y')
        return skip_replacement(script + 1);
    return *script && strchr("pdq={}", *script) ? script + 1 : NULL;
}

static bool script_is_simple(const char *script)
{
    while (script) {
        script += strspn(script, "; \t\n");
        if (!*script)
            return true;
        script = skip_command(script);
    }
    return false;
}

bool pq_sed_is_simple(const pq_invocation *command)
{
    const char *first_operand = NULL;
    bool has_expression = false;
    for (pq_bytes rest = command->arguments; rest.size;) {
        const char *word = pq_word_take(&rest);
        if (*word != '-') {
            first_operand = first_operand ? first_operand : word;
            continue;
        }
        const char *after_flags = word + 1 + strspn(word + 1, "nEr");
        if (strcmp(after_flags, "e") == 0) {
            has_expression = true;
            if (!script_is_simple(pq_word_take(&rest)))
                return false;
        } else if (*after_flags) {
            return false;
        }
    }
    return has_expression || (first_operand && script_is_simple(first_operand));
}
