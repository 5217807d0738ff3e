#include "store/json.h"

#include "store/lexer.h"

json_t *pq_json_load(pq_bytes text)
{
    return text.size ? json_loadb((const char *)text.data, text.size, 0, NULL) : NULL;
}

const char *pq_json_member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

bool pq_json_member_count(const json_t *object, const char *key, uint64_t *out)
{
    const json_t *member = json_object_get(object, key);
    if (!json_is_integer(member))
        return pq_lex_is_number(json_string_value(member), out);
    *out = (uint64_t)json_integer_value(member);
    return json_integer_value(member) >= 0;
}
