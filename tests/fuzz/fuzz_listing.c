/* Text from servers and from settings files: three kinds of listing, a reply's head and error body,
 * file names, the partitions in paths, and header files. The first byte chooses the parser. Nothing
 * is fetched or run. */
#include "parsers.h"
#include "store/filename.h"
#include "store/http/headers.h"
#include "store/http/refusal.h"
#include "store/hub/pages.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/s3/page.h"
#include "store/web/index.h"
#include "table/hive.h"
#include "table/table_format.h"

/* No name may lead out of its directory. */
static bool check_listing(pq_listing *listing, pq_status status, const pq_error *err)
{
    pq_listing_finish(listing);
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i].name;
        FUZZ_CHECK(*name && !strchr(name, '/') && strcmp(name, ".") && strcmp(name, ".."));
        FUZZ_CHECK(!i || strcmp(listing->entries[i - 1].name, name) < 0);
    }
    return fuzz_ok(status, err) && listing->count;
}

static bool web_index(pq_bytes text, pq_error *err)
{
    PQ_AUTO pq_listing *listing = pq_listing_new();
    return check_listing(listing, pq_web_index_parse(text, "/d/", listing, err), err);
}

static bool s3_page(pq_bytes text, pq_error *err)
{
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page summary = {.prefix = "d/", .into = listing};
    pq_status status = pq_s3_page_parse(text, &summary, err);
    free(summary.next);
    return check_listing(listing, status, err);
}

static bool hub_page(pq_bytes text, pq_error *err)
{
    pq_hub_pages *pages = pq_hub_pages_new("d");
    pq_status status = pq_hub_pages_add(pages, text, err);
    bool accepted = false;
    char *path;
    for (pq_listing *listing; (listing = pq_hub_pages_take(pages, &path)); free(path)) {
        FUZZ_CHECK(pq_path_within(path, "d") && !strstr(path, "//") && !strstr(path, "/../"));
        accepted |= check_listing(listing, status, err);
        pq_release(listing);
    }
    pq_hub_pages_free(pages);
    return accepted;
}

static bool reply(pq_bytes text, pq_error *err)
{
    PQ_AUTO_REPLY pq_reply got = {.status = 403, .url = pq_strdup("http://127.0.0.1/d/")};
    for (pq_bytes line; pq_lex_line(&text, &line) && line.size;)
        pq_reply_add_line(&got, line);
    pq_buffer_add(&got.body, text.data, text.size);

    pq_reply_validator_hash(&got);
    pq_reply_retry_after_ms(&got);
    pq_reply_rate_limit_ms(&got);
    pq_lex_time(pq_reply_header(&got, "Last-Modified"));
    free(pq_reply_next_page(&got));
    FUZZ_CHECK(!fuzz_ok(pq_reply_fail(&got, err), err));
    pq_content_range range;
    if (!pq_reply_range(&got, &range))
        return false;
    FUZZ_CHECK(range.size <= range.total && range.offset <= range.total - range.size);
    return true;
}

static bool partitions(pq_bytes text, pq_error *err)
{
    pq_arena arena = {0};
    pq_manifest_file files[16];
    size_t count = 0;
    for (pq_bytes line; count < PQ_COUNT(files) && pq_lex_line(&text, &line);)
        files[count++] = (pq_manifest_file){.name = pq_arena_copy(&arena, line)};
    pq_partitions found = {0};
    bool accepted = fuzz_ok(pq_partitions_parse(files, count, &arena, &found, err), err);
    for (size_t i = 0; accepted && i < count; i++) {
        PQ_AUTO_ARRAY pq_partition_hashes hashes = {0};
        pq_partitions_hash(files[i].name, &hashes);
        FUZZ_CHECK(hashes.count <= found.count);
    }
    pq_arena_free(&arena);
    return accepted && found.count;
}

static bool file_name(pq_bytes text, pq_error *err)
{
    (void)err;
    PQ_AUTO_FREE char *name = pq_lex_copy(text);
    pq_table_format_is_hudi_name(name);
    FUZZ_CHECK(!pq_filename_means_data(name) || pq_filename_naming(name) != PQ_NAMED_SPARE);
    return !pq_filename_ignored(name, false);
}

static bool header_file(pq_bytes text, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    if (!fuzz_ok(pq_header_file_parse(text, &headers, err), err))
        return false;
    FUZZ_CHECK(strcspn(pq_buffer_text(&headers), "\r") == headers.size);
    return true;
}

static const fuzz_parser parsers[] = {
    {web_index, "<html><head><title>Index of /d/</title></head><body><pre><a href=\"../\">../</a>\n"
                "<a href=\"k%3Dv/\">k=v/</a>  31-Jan-2024 12:00  -\n<!-- <a href=x> -->\n"
                "<A HREF='/d/a&amp;b&#x20;.parquet'>a</A>  2024-01-31 12:00  1.2K\n</pre></body>"},
    {web_index,
     "[{\"name\":\"a.parquet\",\"type\":\"file\",\"size\":12,"
     "\"mtime\":\"Wed, 31 Jan 2024 12:00:00 GMT\"},{\"name\":\"b\",\"type\":\"directory\"}]"},
    {web_index,
     "<?xml version=\"1.0\"?>\n<list><directory mtime=\"2024-01-31T12:00:00Z\">b"
     "</directory><file mtime=\"2024-01-31T12:00:00Z\" size=\"12\">a.parquet</file></list>"},
    {s3_page, "<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>"
              "<NextContinuationToken>a+b=</NextContinuationToken><Contents><Key>d/a+%3D.parquet"
              "</Key><LastModified>2024-01-31T12:00:00.000Z</LastModified><ETag>&quot;1f&quot;"
              "</ETag><Size>12</Size></Contents><CommonPrefixes><Prefix>d/b/</Prefix>"
              "</CommonPrefixes></ListBucketResult>"},
    {hub_page, "[{\"type\":\"file\",\"oid\":\"1f\",\"size\":12,\"path\":\"d/a.parquet\","
               "\"lfs\":{\"size\":12}},{\"type\":\"directory\",\"size\":0,\"path\":\"d/b\"},"
               "{\"type\":\"file\",\"size\":1,\"path\":\"d/b/c/e\"}]"},
    {reply, "HTTP/1.1 403 Forbidden\r\nContent-Range: bytes 4-7/12\r\nETag: W/\"1f\"\r\n"
            "Last-Modified: Wed, 31 Jan 2024 12:00:00 GMT\r\nRetry-After: 2\r\n"
            "RateLimit: \"api\";r=0;t=5\r\nLink: </d/?cursor=2>; rel=\"next\"\r\n\r\n"
            "<Error><Code>AccessDenied</Code><Message>No</Message></Error>"},
    {partitions, "day=2024-02-29/n=-1.5/k=a%2Fb/k=50%/a.parquet\n"
                 "day=__HIVE_DEFAULT_PARTITION__/n=007/b.parquet\n"},
    {header_file, "# a comment\r\nAuthorization: Bearer x\r\n\r\n  Range: bytes=0-\r\nX-A:b\r\n"},
    {file_name, "part-0.c000.parquet.gzip.20240131"},
};

FUZZ_PARSERS(parsers)
