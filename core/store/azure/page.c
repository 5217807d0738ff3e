#include "store/azure/page.h"

#include <strings.h>

#include "base/ascii.h"
#include "store/http/reply.h"
#include "store/http/xml.h"
#include "store/lexer.h"

/* The depths of EnumerationResults/Blobs/Blob/Properties/Etag. */
enum { ROOT, SECTION, ENTRY, FIELD, DETAIL };

typedef struct {
    pq_stat stat;
    bool sized, is_marked;
} details;

typedef struct {
    pq_bucket_page *page;
    bool is_listing, has_blobs;

    /* Of the entry that is being read. */
    pq_buffer name;
    details properties;
    bool is_marked, is_past;

    /* Metadata may have any name, Etag too, so details wait here until their parent ends. */
    details pending;
} page_reader;

static void read_detail(details *into, const char *name, const char *text)
{
    if (!strcmp(name, "Content-Length"))
        into->sized = pq_lex_is_number(text, &into->stat.size);
    else if (!strcmp(name, "Etag"))
        into->stat.version.high = pq_etag_hash(text);
    else if (!strcmp(name, "Last-Modified"))
        into->stat.mtime.tv_sec = pq_lex_time(text);
    else if (!strcmp(name, "ResourceType"))
        into->stat.is_directory = !strcmp(text, "directory");
    else if (!strcasecmp(name, "hdi_isfolder"))
        into->is_marked = !strcasecmp(text, "true");
}

static void read_field(page_reader *self, const pq_xml_element *field)
{
    const char *name = field->name, *text = field->text;
    if (!strcmp(name, "Name") && field->is_encoded)
        pq_bytes_percent_decode(pq_bytes_of(text), &self->name);
    else if (!strcmp(name, "Name"))
        pq_buffer_add_text(&self->name, text);
    else if (!strcmp(name, "Properties"))
        self->properties = self->pending;
    else if (!strcmp(name, "Metadata"))
        self->is_marked = self->pending.is_marked;
    else if (!strcmp(name, "Deleted"))
        self->is_past |= !strcmp(text, "true");
    else if (!strcmp(name, "Snapshot"))
        self->is_past |= *text != '\0';
    self->pending = (details){0};
}

static void read_entry(page_reader *self, const char *kind)
{
    pq_stat stat = self->properties.stat;
    stat.is_directory |= self->is_marked && !stat.size;
    if (!self->is_past && (!strcmp(kind, "Blob") || !strcmp(kind, "BlobPrefix")))
        pq_bucket_page_add(self->page, pq_buffer_bytes(&self->name), stat, self->properties.sized);
    self->name.size = 0;
    self->properties = (details){0};
    self->is_marked = self->is_past = false;
}

static void read_element(void *context, const pq_xml_element *element)
{
    page_reader *self = context;
    const char *name = element->name;
    if (element->depth == DETAIL)
        read_detail(&self->pending, name, element->text);
    else if (element->depth == FIELD)
        read_field(self, element);
    else if (element->depth == ENTRY)
        read_entry(self, name);
    else if (element->depth == ROOT)
        self->is_listing = !strcmp(name, "EnumerationResults");
    else if (element->depth == SECTION && !strcmp(name, "Blobs"))
        self->has_blobs = true;
    else if (element->depth == SECTION && !strcmp(name, "NextMarker") && *element->text &&
             !self->page->next)
        self->page->next = pq_strdup(element->text);
}

pq_status pq_azure_page_parse(pq_bytes text, pq_bucket_page *page, pq_error *err)
{
    page_reader self = {.page = page};
    pq_status status = pq_xml_read(text, read_element, &self, err);
    pq_buffer_free(&self.name);
    if (status == PQ_OK && !(self.is_listing && self.has_blobs))
        status = pq_fail(err, PQ_CORRUPT, "the server's answer is not a container's listing");
    if (status != PQ_OK)
        free(PQ_STEAL(page->next));
    return status;
}
