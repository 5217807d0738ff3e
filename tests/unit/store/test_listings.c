/* The listings that servers send. Times are from `date -u -d ... +%s`. */
#include "support/unit.h"

#include "store/hub/pages.h"
#include "store/s3/page.h"
#include "store/web/index.h"

/* Each entry as "name/" or "name:size", and "@time" if it has one. */
static void assert_entries(pq_listing *listing, const char *expected)
{
    pq_listing_finish(listing);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    for (size_t i = 0; i < listing->count; i++) {
        const pq_entry *entry = &listing->entries[i];
        pq_buffer_printf(&text, "%s%s", i ? " | " : "", entry->name);
        if (entry->stat.is_directory)
            pq_buffer_add_byte(&text, '/');
        else
            pq_buffer_printf(&text, ":%llu", (unsigned long long)entry->stat.size);
        if (entry->stat.mtime.tv_sec)
            pq_buffer_printf(&text, "@%lld", (long long)entry->stat.mtime.tv_sec);
    }
    assert_string_equal(pq_buffer_text(&text), expected);
}

static void assert_index(const char *page, const char *expected)
{
    pq_error err;
    PQ_AUTO pq_listing *listing = pq_listing_new();
    assert_ok(pq_web_index_parse(pq_bytes_of(page), "https://a.test/pub/", listing, &err));
    assert_entries(listing, expected);
}

static void reads_nginxs_three_formats(void **state)
{
    (void)state;
    const char *expected = "a b+é.pq:1234@1706702400 | d/@1706702400";
    assert_index("<pre><a href=\"../\">../</a>\r\n"
                 "<a href=\"d/\">d/</a>      31-Jan-2024 12:00       -\r\n"
                 "<a href=\"a%20b%2B%C3%A9.pq\">a b..&gt;</a> 31-Jan-2024 12:00    1234\r\n</pre>",
                 expected);
    assert_index("[\n{ \"name\":\"d\", \"type\":\"directory\", \"mtime\":\"Wed, 31 Jan 2024 "
                 "12:00:00 GMT\" },\n{ \"name\":\"a b+é.pq\", \"type\":\"file\", \"mtime\":\"Wed, "
                 "31 Jan 2024 12:00:00 GMT\", \"size\":1234 }\n]",
                 expected);
    assert_index("<?xml version=\"1.0\"?>\n<list>\n"
                 "<directory mtime=\"2024-01-31T12:00:00Z\">d</directory>\n"
                 "<file mtime=\"2024-01-31T12:00:00Z\" size=\"1234\">a b+é.pq</file>\n</list>",
                 expected);
}

static void reads_apaches_table(void **state)
{
    (void)state;
    assert_index("<!DOCTYPE HTML PUBLIC \"-//W3C//DTD HTML 3.2 Final//EN\">\n<table>\n"
                 "<tr><th><a href=\"?C=N;O=D\">Name</a></th></tr>\n"
                 "<tr><td><a href=\"/\">Parent Directory</a></td><td>&nbsp;</td></tr>\n"
                 "<tr><td><a href=\"./a:b&amp;c.pq\"><img src=\"/icons/x.gif\"></a></td><td>"
                 "<a href=\"./a:b&amp;c.pq\">a:b&amp;c.pq</a></td></tr>\n"
                 "<tr><td><a href=\"e.pq\">e.pq</a></td><td align=\"right\">2024-01-31 12:00  </td>"
                 "<td align=\"right\">1.2M</td></tr>\n</table>",
                 "a:b&c.pq:0 | e.pq:0@1706702400");
}

static void reads_links_however_they_are_written(void **state)
{
    (void)state;
    assert_index("<A class='x>y' HREF = 'a'>.</A><a\nhref=b/>.</a><a href=\"/pub/c?dl=1\">.</a>"
                 "<!-- <a href=\"hidden\"> --><a data-href=\"no\" href=\"d&#38;&#xE9;\"><a href=",
                 "a:0 | b/ | c:0 | d&é:0");
    assert_index("<a href='/%70ub/a'><a href='https://A.test/pub/b/'><a href='//a.test/pub/c'>"
                 "<a href='http://a.test:8080/pub/d'><a href='../pub/e'><a href=' f g '>"
                 "<a href='10:00'><a href='5%'><a href='https://b.test/pub/no'>",
                 "10:00:0 | 5%:0 | a:0 | b/ | c:0 | d:0 | e:0 | f g:0");
}

static void no_link_leaves_its_directory(void **state)
{
    (void)state;
    assert_index("<a href=\"..\"></a><a href=\"%2e%2e/\"></a><a href=\"a%2Fb\"></a><a href=\"\">"
                 "<a href=\"a%00b\"></a><a href=\"/etc\"></a><a href=\"//b.test\"></a>"
                 "<a href=\"http://b.test/\"></a><a href=\"mailto:x\"></a><a href=\"#top\"></a>"
                 "<a href=\"/pub/../\"></a><a href=\"a/b\"></a><a href=\"fine\"></a>",
                 "fine:0");
    assert_index("[{\"name\":\"../x\",\"type\":\"file\"},{\"name\":\".\",\"type\":\"directory\"}]",
                 "");
}

static void reads_a_page_of_a_bucket(void **state)
{
    (void)state;
    const char *page =
        "<ListBucketResult><Prefix>p/</Prefix><IsTruncated>true</IsTruncated>"
        "<NextContinuationToken>a+b&amp;=</NextContinuationToken>"
        "<Contents><Key>p/</Key><Size>0</Size></Contents>"
        "<Contents><Key>p/a+b%2B&amp;</Key><LastModified>2024-01-31T12:00:00.123Z</LastModified>"
        "<ETag>&#34;e&#34;</ETag><Size>7</Size><Owner><ID>x</ID></Owner></Contents>"
        "<Contents><Key>p/both</Key><Size>5</Size></Contents>"
        "<Contents><Key>p/marker</Key><Size>0</Size></Contents>"
        "<Contents><Key>p/..</Key><Size>1</Size></Contents>"
        "<Contents><Key>elsewhere</Key><Size>1</Size></Contents>"
        "<CommonPrefixes><Prefix>p/both/</Prefix></CommonPrefixes>"
        "<CommonPrefixes><Prefix>p/marker/</Prefix></CommonPrefixes>"
        "<CommonPrefixes><Prefix>p//</Prefix></CommonPrefixes>"
        "<EncodingType>url</EncodingType></ListBucketResult>";
    pq_error err;
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page summary = {"p/", listing};
    assert_ok(pq_s3_page_parse(pq_bytes_of(page), &summary, &err));
    assert_entries(listing, "a b+&:7@1706702400 | both:5 | marker/");
    assert_false(listing->entries[0].partial);
    assert_true(listing->entries[1].partial);
    assert_string_equal(listing->omission, "\"..\" in it is a name that no path can have");
    assert_string_equal(summary.next, "a+b&=");
    free(summary.next);
}

static void keys_are_decoded_only_if_the_server_encoded_them(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page summary = {"", listing};
    pq_bytes page = pq_bytes_of(
        "<ListBucketResult><Contents><Key>a+%41</Key><Size>1</Size></Contents></ListBucketResult>");
    assert_ok(pq_s3_page_parse(page, &summary, &err));
    assert_entries(listing, "a+%41:1");
    assert_null(summary.next);
}

static void a_page_that_is_not_whole_is_an_error(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO pq_listing *into = pq_listing_new();
    pq_bucket_page summary = {"", into};
#define PARSE(function, text) function(pq_bytes_of(text), &summary, &err)
    assert_fails(PARSE(pq_s3_page_parse, "<ListBucketResult><Contents>"), PQ_CORRUPT, "XML");
    assert_fails(PARSE(pq_s3_page_parse, "<html></html>"), PQ_CORRUPT, "not a bucket's listing");
    assert_fails(PARSE(pq_s3_page_parse, "<!DOCTYPE a [<!ENTITY b 'c'>]><ListBucketResult/>"),
                 PQ_CORRUPT, "XML");
    assert_fails(PARSE(pq_s3_page_parse,
                       "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
                 PQ_UNSUPPORTED, "continuation token");
    pq_hub_pages *pages = pq_hub_pages_new("");
    assert_fails(pq_hub_pages_add(pages, pq_bytes_of("[{\"type\":\"file\"}]"), &err), PQ_CORRUPT,
                 "list of files");
    assert_fails(pq_hub_pages_add(pages, pq_bytes_of("[{\"type\":\"fi"), &err), PQ_CORRUPT,
                 "list of files");
    pq_hub_pages_free(pages);
    assert_fails(pq_web_index_parse(pq_bytes_of("hello"), "/", into, &err), PQ_CORRUPT, "index");
}

static void sorts_the_hubs_pages_into_directories(void **state)
{
    (void)state;
    pq_error err;
    pq_hub_pages *pages = pq_hub_pages_new("d");
    pq_bytes page = pq_bytes_of(
        "[{\"type\":\"directory\",\"path\":\"d/e\",\"size\":0},"
        "{\"type\":\"file\",\"path\":\"d/\\u00e9\",\"size\":5000000000,\"lfs\":{\"size\":1}},"
        "{\"type\":\"file\",\"path\":\"d/f/g/h\",\"size\":2},"
        "{\"type\":\"file\",\"path\":\"d/f/../x\",\"size\":1}]");
    assert_ok(pq_hub_pages_add(pages, page, &err));
    assert_ok(pq_hub_pages_add(pages, page, &err));
    /* Nothing was seen in d/e, which is therefore not known to be empty. */
    static const char *const expected[][2] = {
        {"d", "e/ | f/ | é:5000000000"}, {"d/f", "g/"}, {"d/f/g", "h:2"}};
    for (size_t i = 0; i < PQ_COUNT(expected); i++) {
        PQ_AUTO_FREE char *path = NULL;
        PQ_AUTO pq_listing *listing = pq_hub_pages_take(pages, &path);
        assert_string_equal(path, expected[i][0]);
        assert_entries(listing, expected[i][1]);
        assert_int_equal(listing->omission != NULL, i == 1);
    }
    assert_null(pq_hub_pages_take(pages, &(char *){NULL}));
    pq_hub_pages_free(pages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_nginxs_three_formats),
        cmocka_unit_test(reads_apaches_table),
        cmocka_unit_test(reads_links_however_they_are_written),
        cmocka_unit_test(no_link_leaves_its_directory),
        cmocka_unit_test(reads_a_page_of_a_bucket),
        cmocka_unit_test(keys_are_decoded_only_if_the_server_encoded_them),
        cmocka_unit_test(a_page_that_is_not_whole_is_an_error),
        cmocka_unit_test(sorts_the_hubs_pages_into_directories),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
