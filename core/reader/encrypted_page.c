#include "reader/encrypted_page.h"

#include <libdeflate.h>

static pq_module module_of(const pq_chunk *chunk, pq_module_type type, uint32_t page)
{
    return (pq_module){chunk->info.key, type, chunk->group, chunk->leaf, page};
}

static uint32_t frame_bytes(const pq_chunk *chunk)
{
    return chunk->info.key->encryption->has_ctr_pages ? PQ_MODULE_FRONT_BYTES
                                                      : PQ_MODULE_FRAME_BYTES;
}

/* Only a chunk's first page can be a dictionary, and the footer does not always say that it is. */
pq_status pq_encrypted_header_decode(const pq_chunk *chunk, const pq_walk *at, pq_bytes in,
                                     pq_blob **plain, pq_page_header *out,
                                     pq_statistics *statistics, pq_error *err)
{
    pq_module data = module_of(chunk, PQ_MODULE_DATA_HEADER, at->data_pages);
    pq_module dictionary = module_of(chunk, PQ_MODULE_DICTIONARY_HEADER, 0);
    uint64_t size = pq_module_bytes(in);
    if (in.size < PQ_MODULE_LENGTH_BYTES || (size > in.size && at->offset + size <= chunk->end))
        return pq_fail(err, PQ_SHORT, "its header is cut short");
    if (at->offset != chunk->start || pq_module_decrypt(&dictionary, in, plain, err) != PQ_OK)
        PQ_TRY(pq_module_decrypt(&data, in, plain, err));
    if (pq_page_header_decode(pq_blob_bytes(*plain), out, statistics, err) != PQ_OK)
        return err->status = PQ_CORRUPT; /* no more bytes could complete it */

    out->header_bytes = (uint32_t)size;
    out->ordinal = at->data_pages;
    if (chunk->info.key->encryption->is_duckdb)
        out->compressed_bytes += frame_bytes(chunk);
    if (out->compressed_bytes < frame_bytes(chunk))
        return pq_fail(err, PQ_CORRUPT, "its %u bytes are too few for an encrypted page",
                       out->compressed_bytes);
    return PQ_OK;
}

pq_page_header pq_decrypted_header(const pq_chunk *chunk, const pq_page_header *header)
{
    pq_page_header plain = *header;
    plain.compressed_bytes -= frame_bytes(chunk);
    plain.has_crc = false;
    return plain;
}

uint64_t pq_page_frame_needs(const pq_page_header *header)
{
    return PQ_MIN(pq_page_level_bytes(header) + PQ_MODULE_FRONT_BYTES, header->compressed_bytes);
}

pq_status pq_encrypted_page_fail(const pq_chunk *chunk, const pq_page_frame *frame, pq_error *err)
{
    pq_status status = pq_module_fail(&frame->module, err);
    if (chunk->info.key->encryption->is_footer_encrypted || !frame->has_tag ||
        strcmp(chunk->file->footer->creator.name, "parquet-cpp-arrow") != 0)
        return status;
    PQ_AUTO_FREE char *words = pq_strdup(err->message);
    return pq_fail(err, status,
                   "%s, or pyarrow wrote it with AES_GCM_CTR_V1 and a plaintext footer, which it "
                   "mislabels",
                   words);
}

pq_status pq_page_frame_find(const pq_chunk *chunk, const pq_page_header *header, pq_bytes start,
                             pq_page_frame *out, pq_error *err)
{
    bool is_dictionary = header->type == PQ_DICTIONARY_PAGE;
    bool has_tag = !chunk->info.key->encryption->has_ctr_pages;
    uint32_t plain_bytes = header->compressed_bytes - frame_bytes(chunk);
    *out = (pq_page_frame){
        .module = module_of(chunk, is_dictionary ? PQ_MODULE_DICTIONARY : PQ_MODULE_DATA_PAGE,
                            header->ordinal),
        .has_tag = has_tag,
        .position = has_tag ? PQ_GCM_POSITION : PQ_AES_BLOCK_BYTES,
    };

    /* Arrow encrypts a v2 page's levels with its values, but parquet-java leaves them in the clear,
     * before the module. */
    uint64_t levels = pq_page_level_bytes(header);
    pq_bytes module = start, clear;
    if (levels <= plain_bytes && pq_take(&module, levels, &clear) &&
        pq_module_bytes(module) == header->compressed_bytes - levels)
        out->clear_bytes = (uint32_t)levels;
    else if (pq_module_bytes(start) != header->compressed_bytes)
        return pq_encrypted_page_fail(chunk, out, err);
    out->ciphertext_bytes = plain_bytes - out->clear_bytes;
    out->needs_crc = header->has_crc && (!has_tag || out->clear_bytes);
    memcpy(out->nonce, start.data + out->clear_bytes + PQ_MODULE_LENGTH_BYTES, PQ_NONCE_BYTES);

    /* No tag covers the name of the algorithm. If GCM was changed to CTR, each page seems 16 bytes
     * too long, which a codec would notice, and nothing else. */
    bool is_compressed = chunk->format.codec != PQ_UNCOMPRESSED && header->is_compressed;
    if (!has_tag && !is_compressed && plain_bytes != header->uncompressed_bytes)
        return pq_encrypted_page_fail(chunk, out, err);
    return PQ_OK;
}

static bool decrypt_in_place(const pq_page_frame *frame, uint8_t *ciphertext)
{
    const pq_aes_key *key = &frame->module.key->aes;
    if (!frame->has_tag) {
        pq_aes_ctr(key, frame->nonce, frame->position,
                   (pq_bytes){ciphertext, frame->ciphertext_bytes}, ciphertext);
        return true;
    }
    PQ_AUTO_BUFFER pq_buffer aad = pq_module_aad(&frame->module);
    pq_bytes framed = {ciphertext - PQ_NONCE_BYTES,
                       (size_t)frame->ciphertext_bytes + PQ_NONCE_BYTES + PQ_TAG_BYTES};
    return pq_gcm_decrypt(key, pq_buffer_bytes(&aad), framed, ciphertext);
}

pq_status pq_encrypted_page_open(const pq_chunk *chunk, const pq_page_header *header,
                                 pq_blob *owner, pq_bytes body, pq_page **out, pq_error *err)
{
    pq_page_frame frame;
    PQ_TRY(pq_page_frame_find(chunk, header, body, &frame, err));
    if (frame.needs_crc)
        PQ_TRY(pq_page_check_crc(header, libdeflate_crc32(0, body.data, body.size), err));

    PQ_AUTO pq_blob *copy = pq_has_other_references(owner) ? pq_blob_copy(body) : NULL;
    uint8_t *stored = copy ? copy->data : owner->data + (body.data - owner->data);
    uint8_t *plain = stored + PQ_MODULE_FRONT_BYTES;
    if (!decrypt_in_place(&frame, plain + frame.clear_bytes))
        return pq_encrypted_page_fail(chunk, &frame, err);
    memmove(plain, stored, frame.clear_bytes);

    pq_page_header decrypted = pq_decrypted_header(chunk, header);
    PQ_TRY(pq_page_open(&chunk->format, &decrypted, copy ? copy : owner,
                        (pq_bytes){plain, decrypted.compressed_bytes}, out, err));
    (*out)->header = *header;
    return PQ_OK;
}
