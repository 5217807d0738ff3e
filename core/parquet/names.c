#include "parquet/names.h"

#include <limits.h>
#include <utf8proc.h>
#include <uthash.h>
#include <xxhash.h>

#include "base/array.h"
#include "base/ascii.h"

enum { SUFFIX_BYTES = 9 }; /* "~" and the digits of any count of siblings */

bool pq_name_escape(pq_bytes name, size_t limit, pq_buffer *out)
{
    out->size = 0;
    for (size_t i = 0; i < name.size;) {
        int32_t c;
        utf8proc_ssize_t length =
            utf8proc_iterate(name.data + i, (utf8proc_ssize_t)(name.size - i), &c);
        bool escaped = length < 0 || c < ' ' || (c >= 0x7F && c < 0xA0) ||
                       (c < 0x7F && strchr(i ? "/%,:=." : "/%,:=.-~", c));
        size_t size = length < 0 ? 1 : (size_t)length;
        if (out->size + (escaped ? 3 * size : size) > limit)
            return false;
        for (; size; size--, i++)
            if (escaped)
                pq_buffer_printf(out, "%%%02X", name.data[i]);
            else
                pq_buffer_add_byte(out, name.data[i]);
    }
    return true;
}

typedef struct {
    const char *text;
    bool taken;           /* by a field; if not, it is only the stem of some */
    unsigned last_suffix; /* put on this stem */
    UT_hash_handle hh;
} name_use;

static name_use *use_of(name_use **uses, const pq_buffer *text, pq_arena *scratch)
{
    name_use *use;
    HASH_FIND(hh, *uses, text->data, text->size, use);
    if (!use) {
        use = pq_arena_alloc(scratch, 1, sizeof *use);
        use->text = pq_arena_copy(scratch, pq_buffer_bytes(text));
        HASH_ADD_KEYPTR(hh, *uses, use->text, text->size, use);
    }
    return use;
}

static bool claim(name_use **uses, const pq_buffer *text, pq_arena *scratch)
{
    name_use *use = use_of(uses, text, scratch);
    bool was_free = !use->taken;
    use->taken = true;
    return was_free;
}

/* The second `id` is id~2; the first name that is empty is _~1. */
static void claim_suffixed(name_use **uses, pq_bytes name, pq_buffer *text, pq_arena *scratch)
{
    pq_name_escape(name.size ? name : pq_bytes_of("_"), NAME_MAX - SUFFIX_BYTES, text);
    name_use *stem = use_of(uses, text, scratch);
    if (stem->taken && !stem->last_suffix)
        stem->last_suffix = 1;
    size_t stem_size = text->size;
    do {
        text->size = stem_size;
        pq_buffer_printf(text, "~%u", ++stem->last_suffix);
    } while (!claim(uses, text, scratch));
}

void pq_names_assign(pq_field *siblings, size_t count, pq_arena *arena)
{
    PQ_AUTO_ARENA pq_arena scratch = {0};
    PQ_AUTO_BUFFER pq_buffer text = {0};
    name_use *uses = NULL;

    /* Names that need no suffix go first, so that a made-up name never displaces a real one. */
    for (pq_field *field = siblings; field < siblings + count; field++) {
        bool usable = pq_name_escape(field->name, NAME_MAX, &text) && text.size;
        field->tree_name = usable && claim(&uses, &text, &scratch)
                               ? pq_arena_copy(arena, pq_buffer_bytes(&text))
                               : NULL;
    }
    for (pq_field *field = siblings; field < siblings + count; field++) {
        if (field->tree_name)
            continue;
        claim_suffixed(&uses, field->name, &text, &scratch);
        field->tree_name = pq_arena_copy(arena, pq_buffer_bytes(&text));
    }
    HASH_CLEAR(hh, uses);
}

/* Takes a character, in one case for all its forms. A byte that is not UTF-8 stands for itself. */
static int32_t take_folded(pq_bytes *name)
{
    int32_t c = name->data[0];
    utf8proc_ssize_t size =
        c < 0x80 ? 1 : utf8proc_iterate(name->data, (utf8proc_ssize_t)name->size, &c);
    if (size < 0)
        c = -name->data[0];
    else if (c < 0x80)
        c |= c >= 'A' && c <= 'Z' ? 0x20 : 0;
    else
        c = utf8proc_tolower(utf8proc_toupper(c));
    pq_bytes taken;
    pq_take(name, (uint64_t)PQ_MAX(size, 1), &taken);
    return c;
}

bool pq_names_equal_but_for_case(pq_bytes a, pq_bytes b)
{
    /* Most names that differ do so in their last byte, as c1 and c2 do. */
    uint8_t x = a.size ? a.data[a.size - 1] : 0, y = b.size ? b.data[b.size - 1] : 0;
    if (a.size != b.size || ((x | y) < 0x80 && (x | 0x20) != (y | 0x20)))
        return false;
    while (a.size && b.size)
        if (take_folded(&a) != take_folded(&b))
            return false;
    return a.size == b.size;
}

uint64_t pq_name_hash_any_case(pq_bytes name, uint64_t seed)
{
    PQ_AUTO_ARRAY PQ_ARRAY(int32_t) folded = {0};
    while (name.size)
        pq_array_push(&folded, take_folded(&name));
    return XXH3_64bits_withSeed(folded.items, folded.count * sizeof *folded.items, seed + 1);
}

const pq_field *pq_field_child(const pq_field *parent, pq_bytes typed)
{
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    PQ_AUTO_BUFFER pq_buffer spelled = {0};
    pq_bytes_percent_decode(typed, &decoded);
    if (!pq_name_escape(pq_buffer_bytes(&decoded), NAME_MAX, &spelled))
        return NULL;
    const char *tree_name = pq_buffer_text(&spelled);
    for (uint32_t i = 0; i < parent->child_count; i++)
        if (strcmp(parent->children[i].tree_name, tree_name) == 0)
            return &parent->children[i];
    for (const pq_field *child = parent->children; child < parent->children + parent->child_count;
         child++)
        if (child->case_varies &&
            pq_names_equal_but_for_case(child->name, pq_buffer_bytes(&decoded)))
            return child;
    return NULL;
}
