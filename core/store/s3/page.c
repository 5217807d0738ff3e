#include "store/s3/page.h"

#include "base/ascii.h"
#include "store/http/reply.h"
#include "store/http/xml.h"
#include "store/lexer.h"

typedef struct {
    pq_bucket_page *page;
    bool encoded, is_listing, truncated;

    /* Of the element that is being read. */
    pq_buffer key;
    pq_stat stat;
    bool sized;
} s3_reader;

/* S3 encodes keys as HTML forms do, with a plus for a space. */
static void add_form_decoded(pq_buffer *out, const char *text)
{
    PQ_AUTO_FREE char *spaced = pq_strdup(text);
    for (char *plus = spaced; (plus = strchr(plus, '+'));)
        *plus = ' ';
    pq_bytes_percent_decode(pq_bytes_of(spaced), out);
}

static void read_field(s3_reader *self, const char *name, const char *text)
{
    if (!strcmp(name, "Key") || !strcmp(name, "Prefix")) {
        self->key.size = 0;
        if (self->encoded)
            add_form_decoded(&self->key, text);
        else
            pq_buffer_add_text(&self->key, text);
    } else if (!strcmp(name, "Size")) {
        self->sized = pq_lex_is_number(text, &self->stat.size);
    } else if (!strcmp(name, "ETag")) {
        self->stat.version.high = pq_lex_starts(text, "W/") ? 0 : pq_etag_hash(text);
    } else if (!strcmp(name, "LastModified")) {
        self->stat.mtime.tv_sec = pq_lex_time(text);
    }
}

static void read_element(void *context, const pq_xml_element *element)
{
    s3_reader *self = context;
    const char *name = element->name;
    if (element->depth == 0)
        self->is_listing = !strcmp(name, "ListBucketResult");
    if (element->depth == 2)
        read_field(self, name, element->text);
    if (element->depth != 1)
        return;
    if (!strcmp(name, "Contents") || !strcmp(name, "CommonPrefixes"))
        pq_bucket_page_add(self->page, pq_buffer_bytes(&self->key), self->stat, self->sized);
    else if (!strcmp(name, "IsTruncated"))
        self->truncated = !strcmp(element->text, "true");
    else if (!strcmp(name, "NextContinuationToken") && *element->text && !self->page->next)
        self->page->next = pq_strdup(element->text);
    self->key.size = 0;
    self->stat = (pq_stat){0};
    self->sized = false;
}

pq_status pq_s3_page_parse(pq_bytes text, pq_bucket_page *page, pq_error *err)
{
    /* A server may ignore encoding-type, and says whether it did after the keys. */
    PQ_AUTO_FREE char *encoding = pq_xml_find(text, "EncodingType");
    s3_reader self = {page, .encoded = encoding && !strcmp(encoding, "url")};
    pq_status status = pq_xml_read(text, read_element, &self, err);
    pq_buffer_free(&self.key);
    if (status == PQ_OK && !self.is_listing)
        status = pq_fail(err, PQ_CORRUPT, "the server's answer is not a bucket's listing");
    if (status == PQ_OK && self.truncated && !page->next)
        status = pq_fail(err, PQ_UNSUPPORTED,
                         "the listing is cut short and has no continuation token: the server "
                         "lacks ListObjectsV2");
    if (status != PQ_OK || !self.truncated)
        free(PQ_STEAL(page->next));
    return status;
}
