#include "inspect/key_summary.h"

#include "inspect/human.h"

enum { ID_WIDTH = 400 };

static void note_text(pq_few_texts *texts, const char *text, pq_arena *arena)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->items[i], text) == 0)
            return;
    if (texts->count == PQ_COUNT(texts->items))
        texts->has_more = true;
    else
        texts->items[texts->count++] = pq_arena_copy(arena, pq_bytes_of(text));
}

void pq_key_summary_add(pq_key_summary *summary, const pq_file_key *key, pq_arena *arena)
{
    if (!key)
        return;
    summary->encrypted++;
    summary->locked += pq_file_key_is_locked(key);
    summary->by_footer_key += key->is_of_footer;
    summary->without_id += !*key->id;
    if (*key->id)
        note_text(&summary->ids, key->id, arena);
}

void pq_encryption_summary_add(pq_encryption_summary *summary, const pq_file_keys *keys,
                               pq_arena *arena)
{
    if (!keys)
        return;
    pq_key_summary_add(&summary->footers, &keys->footer, arena);
    summary->signed_footers += !keys->encryption.is_footer_encrypted;
    summary->ctr_files += keys->encryption.has_ctr_pages;
}

static void add_ids(const pq_key_summary *summary, pq_buffer *out)
{
    const pq_few_texts *ids = &summary->ids;
    for (size_t i = 0; i < ids->count; i++) {
        pq_buffer_add_text(out, i ? ", " : "");
        pq_human_clip(out, pq_bytes_of(ids->items[i]), ID_WIDTH);
    }
    pq_buffer_add_text(out,
                       ids->has_more || (ids->count && summary->without_id) ? " and others" : "");
}

void pq_word_keys(const pq_key_summary *summary, int64_t count, pq_buffer *out)
{
    if (!summary->encrypted)
        return;
    add_ids(summary, out);
    if (summary->by_footer_key == summary->encrypted)
        pq_buffer_add_text(out, summary->ids.count ? " (the footer's)" : "the footer's");
    else if (!summary->ids.count)
        pq_buffer_add_text(out, "its own, with no id");
    if (summary->encrypted < count)
        pq_buffer_add_text(out, "; in some files only");
    if (summary->locked)
        pq_buffer_add_text(out, summary->locked < summary->encrypted ? "; LOCKED in some files"
                                                                     : "; LOCKED");
}

/* Words for a count of none, some or all. */
static const char *by_share(int64_t part, int64_t whole, const char *none, const char *some,
                            const char *all)
{
    return !part ? none : part < whole ? some : all;
}

void pq_word_encryption(const pq_encryption_summary *summary, int64_t files, pq_buffer *out)
{
    const pq_key_summary *footers = &summary->footers;
    int64_t count = footers->encrypted;
    if (!count)
        return;
    pq_buffer_add_text(out, "  ");
    if (count < files)
        pq_buffer_printf(out, "%s ", pq_human_many((uint64_t)count, "file").text);
    pq_buffer_printf(out, "encrypted with %s\n",
                     by_share(summary->ctr_files, count, "AES_GCM_V1",
                              "AES_GCM_V1 or AES_GCM_CTR_V1", "AES_GCM_CTR_V1"));

    PQ_AUTO_BUFFER pq_buffer ids = {0};
    add_ids(footers, &ids);
    pq_human_paragraph(
        out, "  ", "%s %s%s%s%s", count == 1 ? "the footer is" : "the footers are",
        by_share(summary->signed_footers, count, "encrypted", "encrypted or signed", "signed"),
        ids.size ? " with the key " : "", pq_buffer_text(&ids),
        by_share(footers->locked, count, "", "; some signatures are NOT CHECKED, for want of it",
                 "; the signature is NOT CHECKED, for want of the key"));
}
