/* A caller's command line, as /proc gives it, after a first line with the name of its thread and
 * executable. That line is also read as an operand of our own, which may hold SOURCE and PATH. */
#include "cli/readings.h"
#include "fuse/role.h"
#include "fuzz.h"

/* One reading is the whole operand. No other loses more of it than the slash between its parts. */
static size_t check_readings(const char *operand)
{
    PQ_AUTO_READINGS pq_readings readings = pq_readings_of(operand, 0);
    size_t wholes = 0;
    for (size_t i = 0; i < readings.count; i++) {
        const pq_reading *reading = &readings.items[i];
        wholes += !reading->next_name && strcmp(reading->source, operand) == 0;
        FUZZ_CHECK(strstr(operand, reading->path));
        FUZZ_CHECK(strlen(reading->source) + strlen(reading->path) + 1 >= strlen(operand));
    }
    FUZZ_CHECK(wholes == 1);
    return readings.count;
}

bool fuzz_one(pq_bytes input)
{
    const uint8_t *newline = input.size ? memchr(input.data, '\n', input.size) : NULL;
    if (!newline)
        return false;
    size_t name_size = (size_t)(newline - input.data);
    PQ_AUTO_FREE char *name = pq_format("%.*s", (int)name_size, (const char *)input.data);
    pq_bytes words = {newline + 1, input.size - name_size - 1};
    bool splits = check_readings(name) > 1;

    pq_role listless =
        pq_role_of_command(&(pq_mount_options){.streamers = "", .listers = ""}, name, name, words);
    FUZZ_CHECK(listless != PQ_ROLE_STREAMER && listless != PQ_ROLE_SAMPLER &&
               listless != PQ_ROLE_SEARCHER && listless != PQ_ROLE_LISTER);
    pq_mount_options usual = {.source_is_remote = true};
    return pq_role_of_command(&usual, name, name, words) != PQ_ROLE_UNKNOWN || splits;
}

#define SEED(text) sink((pq_bytes){(const uint8_t *)(text), sizeof(text)})

void fuzz_seeds(fuzz_sink *sink)
{
    SEED("head\n/usr/bin/head\0-n\0five\0data.csv");
    SEED("busybox\nbusybox\0du\0-s");
    SEED("ls\ncoreutils\0--coreutils-prog-shebang=ls\0/bin/ls\0-l");
    SEED("find\nfind\0.\0-name\0*.csv");
    SEED("rg\nrg\0-inA3\0--color=never\0--\0x");
    SEED("sed\nsed\0-ne\0"
         "2,/a\\/b/I!{s|x|y|g;p}\0data.csv");
    SEED("wc\nwc\0-l\0data.csv");
    SEED("zsh\n-zsh\0-c\0echo *(.)");
    SEED("https://host/a.parquet/where/x=a?b/data.csv?sig=1\n");
    SEED("s3://lake/rows/*/_all/count.txt\n");
    SEED("job\nbash\0-e\0./job");
}
