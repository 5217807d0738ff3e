#include "store/bucket/page.h"

#include "base/ascii.h"

void pq_bucket_page_add(pq_bucket_page *page, pq_bytes key, pq_stat stat, bool sized)
{
    page->keys++;
    if (pq_bytes_is(key, page->prefix)) /* the marker that some tools make for a directory */
        return;
    bool has_slash = key.size && key.data[key.size - 1] == '/';
    key.size -= has_slash;
    pq_bytes name = key, front;
    if (!pq_take(&name, strlen(page->prefix), &front) || !pq_bytes_is(front, page->prefix)) {
        pq_listing_omit(page->into, key, "is listed, but is not beneath it");
        return;
    }
    pq_entry *entry = pq_listing_add_or_omit(page->into, name);
    if (!entry)
        return;
    bool is_directory = has_slash || stat.is_directory;
    entry->stat = is_directory ? (pq_stat){.is_directory = true} : stat;
    entry->partial = !is_directory && (!sized || !stat.version.high);
}
