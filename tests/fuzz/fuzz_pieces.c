/* A file whose pages are read piece by piece, as large ones are: the streaming decompressors, the
 * front of a page, and its pieces. Where the pages can also be read whole, the rows are the same.
 */
#include <unistd.h>

#include "browser.h"
#include "fuzz.h"

bool fuzz_one(pq_bytes input)
{
    PQ_AUTO_FREE char *path = fuzz_scratch_file(input);
    FUZZ_AUTO_BROWSER fuzz_browser whole = fuzz_browser_open(path);
    FUZZ_AUTO_BROWSER fuzz_browser pieces = fuzz_browser_open_in_pieces(path, 1 + input.size % 13);
    PQ_AUTO_BUFFER pq_buffer expected = {0}, text = {0};
    bool sound = fuzz_browse(&whole, "count.txt", &text) &&
                 strtoull(pq_buffer_text(&text), NULL, 10) <= FUZZ_MOST_ROWS;

    /* The last rows come first, so that the next read has to go back. */
    static const char *const files[] = {"rows/-3:/data.jsonl", "data.jsonl"};
    for (size_t i = 0; sound && i < PQ_COUNT(files); i++) {
        sound = fuzz_browse(&whole, files[i], &expected);
        sound &= fuzz_browse(&pieces, files[i], &text);
        FUZZ_CHECK(!sound || expected.size >= PQ_MIB ||
                   pq_bytes_equal(pq_buffer_bytes(&text), pq_buffer_bytes(&expected)));
    }
    unlink(path);
    return sound;
}

void fuzz_seeds(fuzz_sink *sink)
{
    fuzz_each_fixture_file(sink);
}
