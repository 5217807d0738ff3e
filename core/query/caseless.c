/* ASCII is folded eight bytes at a time. Any other character is folded by utf8proc, once, and then
 * remembered. Only a cluster, which is a character and the marks that join it, goes there each
 * time. */
#include "query/caseless.h"

#include <utf8proc.h>

#include "text/search.h"

enum {
    REMEMBERED_BITS = 12,
    MOST_MARKS = 30,    /* in a cluster, as in Unicode's stream-safe format */
    MOST_EXPANSION = 4, /* code points or times the bytes, for one character */
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

typedef struct pq_folded_character {
    uint32_t bytes; /* as met, and then zeros */
    uint8_t size, folded_size;
    bool joins; /* the character before it */
    uint8_t folded[4 * MOST_EXPANSION];
} character;

void pq_case_folder_free(pq_case_folder *folder)
{
    free(PQ_STEAL(folder->characters));
}

/* `cluster` is UTF-8. */
static void fold_cluster(pq_bytes cluster, pq_buffer *out)
{
    const utf8proc_option_t options = UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    utf8proc_int32_t codes[(1 + MOST_MARKS) * MOST_EXPANSION + 1];
    const utf8proc_ssize_t room = PQ_COUNT(codes) - 1;
    utf8proc_ssize_t count =
        utf8proc_decompose(cluster.data, (utf8proc_ssize_t)cluster.size, codes, room, options);
    utf8proc_ssize_t size =
        count >= 0 && count <= room ? utf8proc_reencode(codes, count, options) : -1;
    if (size >= 0)
        cluster = (pq_bytes){(const uint8_t *)codes, (size_t)size};
    pq_buffer_add(out, cluster.data, cluster.size);
}

/* Marks do, and the vowels and final consonants of Hangul. */
static bool joins(pq_bytes one)
{
    utf8proc_int32_t code;
    utf8proc_iterate(one.data, (utf8proc_ssize_t)one.size, &code);
    utf8proc_category_t category = utf8proc_category(code);
    return (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
           (code >= 0x1160 && code <= 0x11FF);
}

static bool learn(pq_bytes text, uint32_t bytes, character *out)
{
    pq_bytes one;
    if (!pq_take_utf8(&text, &one))
        return false;
    PQ_AUTO_BUFFER pq_buffer folded = {0};
    pq_buffer_room(&folded, sizeof out->folded);
    fold_cluster(one, &folded);
    *out = (character){.bytes = bytes,
                       .size = (uint8_t)one.size,
                       .folded_size = (uint8_t)PQ_MIN(folded.size, sizeof out->folded),
                       .joins = joins(one)};
    memcpy(out->folded, folded.data, out->folded_size);
    return true;
}

/* The character that starts a text whose first byte is not ASCII; NULL if it is not UTF-8. */
static inline const character *look_up(pq_case_folder *folder, pq_bytes text)
{
    unsigned size = 2u + (text.data[0] >= 0xE0) + (text.data[0] >= 0xF0);
    if (size > text.size)
        return NULL;
    if (!folder->characters)
        folder->characters = pq_alloc(1 << REMEMBERED_BITS, sizeof *folder->characters);
    uint32_t bytes = pq_load32(text.data) & UINT32_MAX >> (32 - 8 * size);
    character *known = &folder->characters[bytes * 0x9E3779B1u >> (32 - REMEMBERED_BITS)];
    return known->bytes == bytes || learn(text, bytes, known) ? known : NULL;
}

/* Adds the ASCII that the text starts with, and gives how much there is. */
static inline size_t fold_ascii(pq_bytes text, pq_buffer *out)
{
    uint8_t *to = pq_buffer_room(out, text.size);
    size_t size = 0;
    for (uint64_t others = 0; !others && size < text.size;) {
        uint64_t word = pq_load64(text.data + size), low = word & EACH_BYTE(0x7F);
        uint64_t capitals = (low + EACH_BYTE(0x80 - 'A')) & ~(low + EACH_BYTE(0x7F - 'Z'));
        others = word & EACH_BYTE(0x80);
        word |= (capitals & EACH_BYTE(0x80)) >> 2;
        memcpy(to + size, &word, sizeof word);
        size += others ? (size_t)__builtin_ctzll(others) / 8 : sizeof word;
    }
    size = PQ_MIN(size, text.size);
    out->size += size;
    return size;
}

static void take_marks(pq_case_folder *folder, pq_bytes *text)
{
    pq_bytes taken;
    for (size_t count = 0; count < MOST_MARKS && text->size && text->data[0] >= 0x80; count++) {
        const character *next = look_up(folder, *text);
        if (!next || !next->joins)
            return;
        pq_take(text, next->size, &taken);
    }
}

void pq_case_fold(pq_case_folder *folder, pq_bytes text, pq_buffer *out)
{
    pq_buffer_room(out, 0);
    /* The size of the last character, as met and as folded, if a mark can still join it. */
    size_t last_size = 0, last_folded_size = 0;
    for (pq_bytes taken; text.size;) {
        if (text.data[0] < 0x80) {
            pq_take(&text, fold_ascii(text, out), &taken);
            last_size = last_folded_size = 1;
            continue;
        }
        const character *next = look_up(folder, text);
        if (next && !next->joins) {
            memcpy(pq_buffer_extend(out, next->folded_size), next->folded, sizeof next->folded);
            pq_take(&text, next->size, &taken);
            last_size = next->size;
            last_folded_size = next->folded_size;
            continue;
        }
        if (next) {
            const uint8_t *start = text.data - last_size;
            take_marks(folder, &text);
            out->size -= last_folded_size;
            fold_cluster((pq_bytes){start, (size_t)(text.data - start)}, out);
        } else {
            pq_buffer_add_byte(out, text.data[0]);
            pq_take(&text, 1, &taken);
        }
        last_size = last_folded_size = 0;
    }
}
