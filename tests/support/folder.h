/* A temporary folder of files for a cmocka test. */
#pragma once

#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"

static inline char *test_folder_new(void)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = pq_format("%s/parquetfs-test-XXXXXX", temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(folder));
    return folder;
}

static inline int test_remove_entry(const char *path, const struct stat *status, int type,
                                    struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static inline void test_folder_remove(char *folder) /* and frees its name */
{
    assert_int_equal(nftw(folder, test_remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    free(folder);
}

/* Makes the directories on the way, and replaces any file that is there by a rename. */
static inline void test_folder_put(const char *folder, const char *name, pq_bytes bytes)
{
    PQ_AUTO_FREE char *path = pq_format("%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    PQ_AUTO_FREE char *partial = pq_format("%s/.partial", folder);
    FILE *file = fopen(partial, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(rename(partial, path), 0);
}

static inline void test_folder_write(const char *folder, const char *name, const char *text)
{
    test_folder_put(folder, name, pq_bytes_of(text));
}

/* The bytes of a file under tests/data. */
static inline pq_buffer test_fixture_bytes(const char *fixture)
{
    PQ_AUTO_FREE char *path = pq_format("%s/%s", PQ_TEST_DATA, fixture);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    pq_buffer bytes = {0};
    while (!feof(file) && !ferror(file)) {
        uint8_t *room = pq_buffer_room(&bytes, BUFSIZ);
        bytes.size += fread(room, 1, BUFSIZ, file);
    }
    assert_int_equal(fclose(file), 0);
    return bytes;
}

static inline void test_folder_copy(const char *folder, const char *name, const char *fixture)
{
    PQ_AUTO_BUFFER pq_buffer bytes = test_fixture_bytes(fixture);
    test_folder_put(folder, name, pq_buffer_bytes(&bytes));
}
