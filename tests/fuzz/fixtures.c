#include "fixtures.h"

#include <sys/stat.h>
#include <unistd.h>

glob_t fuzz_glob(const char *directory, const char *pattern)
{
    PQ_AUTO_FREE char *whole = pq_format("%s/%s", directory, pattern);
    glob_t found = {0};
    int status = glob(whole, 0, NULL, &found);
    FUZZ_CHECK(status == 0 || status == GLOB_NOMATCH);
    return found;
}

glob_t fuzz_fixture_paths(void)
{
    glob_t paths = fuzz_glob(PQ_TEST_DATA, "*.parquet");
    FUZZ_CHECK(paths.gl_pathc);
    FUZZ_CHECK(glob(PQ_TEST_DATA "/meant/*.parquet", GLOB_APPEND, NULL, &paths) == 0);
    return paths;
}

pq_blob *fuzz_read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    FUZZ_CHECK(file && fstat(fileno(file), &status) == 0);
    pq_blob *blob;
    pq_error err;
    FUZZ_CHECK(pq_blob_new((size_t)status.st_size, &blob, &err) == PQ_OK);
    FUZZ_CHECK(fread(blob->data, 1, blob->size, file) == blob->size && fclose(file) == 0);
    return blob;
}

void fuzz_write_file(const char *path, pq_bytes contents)
{
    FILE *file = fopen(path, "wb");
    FUZZ_CHECK(file && (!contents.size || fwrite(contents.data, contents.size, 1, file) == 1));
    FUZZ_CHECK(fclose(file) == 0);
}

char *fuzz_scratch_file(pq_bytes contents)
{
    const char *directory = getenv("TMPDIR");
    char *path = pq_format("%s/parquetfs-fuzz.XXXXXX", directory ? directory : P_tmpdir);
    int fd = mkstemp(path);
    FUZZ_CHECK(fd >= 0 && write(fd, contents.data, contents.size) == (ssize_t)contents.size);
    close(fd);
    return path;
}

static void destroy(void *object)
{
    fuzz_fixture *fixture = object;
    pq_release(fixture->contents);
    pq_release(fixture->footer);
    free(fixture->chunks);
    free(fixture->pages);
}

static void add_pages(fuzz_fixture *fixture, const fuzz_chunk *chunk)
{
    pq_bytes rest = {fixture->contents->data + chunk->info.pages.offset,
                     chunk->info.values ? (size_t)chunk->info.pages.size : 0};
    while (rest.size) {
        fuzz_page page = {.chunk = *chunk};
        pq_error err;
        FUZZ_CHECK(pq_page_header_decode(rest, &page.header, NULL, &err) == PQ_OK);
        size_t header_bytes = page.header.header_bytes, body_bytes = page.header.compressed_bytes;
        FUZZ_CHECK(pq_take(&rest, header_bytes + body_bytes, &page.stored));
        page.body = (pq_bytes){page.stored.data + header_bytes, body_bytes};
        fixture->pages = pq_realloc(fixture->pages, fixture->page_count + 1, sizeof page);
        fixture->pages[fixture->page_count++] = page;
    }
}

fuzz_fixture *fuzz_fixture_open(const char *path)
{
    fuzz_fixture *fixture = pq_shared_new(sizeof *fixture, destroy);
    fixture->contents = fuzz_read_file(path);
    const uint8_t *length = fixture->contents->data + fixture->contents->size - 8;
    PQ_AUTO pq_blob *encoded =
        pq_blob_copy((pq_bytes){length - pq_load32(length), pq_load32(length)});
    pq_error err;
    FUZZ_CHECK(pq_footer_decode(encoded, NULL, &fixture->footer, &err) == PQ_OK);

    const pq_footer *footer = fixture->footer;
    uint32_t leaves = footer->schema.root.leaf_count;
    fixture->chunks = pq_alloc(footer->group_count * leaves + 1, sizeof *fixture->chunks);
    for (size_t group = 0; group < footer->group_count; group++)
        for (uint32_t leaf = 0; leaf < leaves; leaf++) {
            fuzz_chunk *chunk = &fixture->chunks[fixture->chunk_count++];
            chunk->leaf = footer->schema.leaves[leaf];
            FUZZ_CHECK(pq_footer_chunk(footer, group, leaf, &chunk->info, &err) == PQ_OK);
            add_pages(fixture, chunk);
        }
    return fixture;
}

void fuzz_each_fixture_file(void (*visit)(pq_bytes contents))
{
    glob_t paths = fuzz_fixture_paths();
    FUZZ_CHECK(glob(PQ_TEST_DATA "/encrypted/*.parquet", GLOB_APPEND, NULL, &paths) == 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        PQ_AUTO pq_blob *contents = fuzz_read_file(paths.gl_pathv[i]);
        visit(pq_blob_bytes(contents));
    }
    globfree(&paths);
}
