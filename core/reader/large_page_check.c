/* No row may come from a page whose tag, CRC or codec's checksum is wrong. Each covers the whole
 * page, so all but the first bytes of a large one are read twice. */
#include <libdeflate.h>

#include "parquet/encoding/decompressor.h"
#include "reader/encrypted_page.h"
#include "reader/large_page_private.h"

static pq_status know(pq_page_opening *self, uint64_t bytes, pq_error *err)
{
    if (self->known.size >= bytes)
        return PQ_OK;
    return pq_page_body_fetch(&self->body, self->chunk, self->body.offset, bytes, self->cancel,
                              &self->owner, &self->known, err);
}

/* Asks for all of the body, and keeps its first blocks, which will be wanted again. */
static pq_status begin_whole_pass(pq_page_opening *self, uint64_t bytes, pq_error *err)
{
    pq_chunk_stay_ahead(self->chunk, self->body.offset, bytes);
    uint64_t blocks = (self->known.size + PQ_TAGGED_BLOCK_BYTES - 1) / PQ_TAGGED_BLOCK_BYTES;
    uint64_t kept = PQ_MAX(blocks * PQ_TAGGED_BLOCK_BYTES, PQ_LARGE_PAGE_BYTES);
    return know(self, PQ_MIN(bytes, kept), err);
}

/* The rest of the body has to be asked for again, since the store may not have kept it. */
static pq_status end_whole_pass(const pq_page_opening *self, pq_status status)
{
    self->chunk->asked_end = self->body.offset + self->known.size;
    return status;
}

/* What a pass over the stored bytes adds up. */
typedef struct {
    bool wants_crc;
    uint32_t crc;
    pq_gcm_check *gcm;     /* or NULL */
    pq_block_tags *blocks; /* likewise */
    uint64_t ciphertext_start, tag_start, done;
    pq_buffer tag;
} sums;

static void add_up(sums *sum, pq_bytes bytes)
{
    if (sum->wants_crc)
        sum->crc = libdeflate_crc32(sum->crc, bytes.data, bytes.size);
    uint64_t first = sum->done, end = sum->done += bytes.size;
    if (!sum->gcm)
        return;
    pq_block_tags_add(sum->blocks, bytes);
    uint64_t from = PQ_MIN(PQ_MAX(first, sum->ciphertext_start), end);
    uint64_t to = PQ_MIN(PQ_MAX(first, sum->tag_start), end);
    pq_gcm_check_add(sum->gcm, (pq_bytes){bytes.data + (from - first), to - from});
    pq_buffer_add(&sum->tag, bytes.data + (to - first), end - to);
}

static pq_status add_up_all(pq_page_opening *self, uint64_t stored_bytes, sums *sum, pq_error *err)
{
    PQ_TRY(begin_whole_pass(self, stored_bytes, err));
    add_up(sum, self->known);
    while (sum->done < stored_bytes) {
        PQ_AUTO pq_blob *owner = NULL;
        pq_bytes bytes = {0};
        PQ_TRY(pq_cancel_check(self->cancel, err));
        PQ_TRY(pq_chunk_fetch(self->chunk, self->body.offset + sum->done,
                              PQ_MIN(stored_bytes - sum->done, PQ_MIB), self->cancel, &owner,
                              &bytes, err));
        add_up(sum, bytes);
    }
    return PQ_OK;
}

/* `frame` is zeroed, but for `needs_crc`, unless the page is encrypted. */
static pq_status check_stored(pq_page_opening *self, const pq_page_header *header,
                              const pq_page_frame *frame, pq_error *err)
{
    sums sum = {.wants_crc = frame->needs_crc,
                .ciphertext_start = (uint64_t)frame->clear_bytes + PQ_MODULE_FRONT_BYTES};
    sum.tag_start = sum.ciphertext_start + frame->ciphertext_bytes;
    if (frame->has_tag) {
        PQ_AUTO_BUFFER pq_buffer aad = pq_module_aad(&frame->module);
        sum.gcm = pq_gcm_check_start(&frame->module.key->aes, frame->nonce, pq_buffer_bytes(&aad));
        sum.blocks = self->body.tags =
            pq_block_tags_new((pq_range){self->body.offset, header->compressed_bytes, NULL});
    }
    pq_status status = end_whole_pass(self, add_up_all(self, header->compressed_bytes, &sum, err));
    pq_buffer_room(&sum.tag, PQ_TAG_BYTES); /* in case the pass failed */
    bool is_changed = sum.gcm && !pq_gcm_check_end(sum.gcm, sum.tag.data);
    pq_buffer_free(&sum.tag);
    PQ_TRY(status);
    if (is_changed)
        return pq_encrypted_page_fail(self->chunk, frame, err);
    return frame->needs_crc ? pq_page_check_crc(header, sum.crc, err) : PQ_OK;
}

/* This takes decompressing the page twice. */
static pq_status check_codec_checksum(pq_page_opening *self, pq_error *err)
{
    enum { FRAME_START_BYTES = 16 };
    PQ_TRY(know(self, PQ_MIN(self->body.stored_bytes, FRAME_START_BYTES), err));
    if (!pq_decompressor_has_checksum(self->body.codec, self->known))
        return PQ_OK;
    PQ_TRY(begin_whole_pass(self, self->body.stored_bytes, err));
    pq_page_stream *stream = pq_page_stream_new(self->body, self->owner, self->known);
    pq_status status = pq_page_stream_finish(stream, self->chunk, self->cancel, err);
    pq_page_stream_free(stream);
    return end_whole_pass(self, status);
}

/* A v2 page's levels are never compressed, so its body starts after them. */
static pq_status take_levels(pq_page_opening *self, uint64_t bytes, pq_error *err)
{
    pq_bytes levels = {0};
    PQ_TRY(know(self, bytes, err));
    pq_take(&self->known, bytes, &levels);
    pq_buffer_add(&self->front, levels.data, levels.size);
    self->body.offset += bytes;
    self->body.position += bytes;
    self->body.stored_bytes -= bytes;
    self->body.size -= bytes;
    return PQ_OK;
}

/* Moves the body on to its ciphertext, and decrypts what is known of that. */
static pq_status enter_frame(pq_page_opening *self, const pq_page_frame *frame, pq_error *err)
{
    pq_bytes front;
    PQ_TRY(take_levels(self, frame->clear_bytes, err));
    pq_take(&self->known, PQ_MODULE_FRONT_BYTES, &front);
    self->body.offset += PQ_MODULE_FRONT_BYTES;
    self->body.is_encrypted = true;
    self->body.position = frame->position;
    memcpy(self->body.nonce, frame->nonce, PQ_NONCE_BYTES);

    pq_blob *plain;
    PQ_TRY(pq_blob_new(PQ_MIN(self->known.size, frame->ciphertext_bytes), &plain, err));
    pq_page_body_decrypt(&self->body, self->chunk, self->body.offset,
                         (pq_bytes){self->known.data, plain->size}, plain->data);
    pq_release(self->owner);
    self->owner = plain;
    self->known = pq_blob_bytes(plain);
    return PQ_OK;
}

pq_status pq_large_page_check(pq_page_opening *self, const pq_page_header *header, pq_error *err)
{
    pq_page_frame frame = {.needs_crc = header->has_crc};
    if (self->chunk->info.key) {
        PQ_TRY(know(self, pq_page_frame_needs(header), err));
        PQ_TRY(pq_page_frame_find(self->chunk, header, self->known, &frame, err));
    }
    bool is_checked = frame.has_tag || frame.needs_crc;
    if (is_checked)
        PQ_TRY(check_stored(self, header, &frame, err));
    if (self->chunk->info.key)
        PQ_TRY(enter_frame(self, &frame, err));
    PQ_TRY(take_levels(self, pq_page_level_bytes(header) - frame.clear_bytes, err));
    return is_checked ? PQ_OK : check_codec_checksum(self, err);
}
