/* Runs a target on its seeds, which it must accept, and on its past findings. With --seeds, it
 * writes the seeds into the current directory instead. */
#include <xxhash.h>

#include "fuzz.h"

/* In an allocation of its own size, as libFuzzer would give it. */
static bool run(pq_bytes input)
{
    PQ_AUTO_FREE uint8_t *copy = pq_alloc(PQ_MAX(input.size, 1), 1);
    if (input.size)
        memcpy(copy, input.data, input.size);
    return fuzz_one((pq_bytes){copy, input.size});
}

static void run_seed(pq_bytes seed)
{
    FUZZ_CHECK(run(seed));
}

static void write_seed(pq_bytes seed)
{
    PQ_AUTO_FREE char *name =
        pq_format("seed-%016llx", (unsigned long long)XXH3_64bits(seed.data, seed.size));
    fuzz_write_file(name, seed);
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--seeds")) {
        fuzz_seeds(write_seed);
        return 0;
    }
    fuzz_seeds(run_seed);

    glob_t findings = fuzz_glob(PQ_FUZZ_FINDINGS, "*");
    for (size_t i = 0; i < findings.gl_pathc; i++) {
        fprintf(stderr, "%s\n", findings.gl_pathv[i]);
        PQ_AUTO pq_blob *input = fuzz_read_file(findings.gl_pathv[i]);
        run(pq_blob_bytes(input));
    }
    globfree(&findings);
    return 0;
}
