/* A README.md, a NUL, and a path on each line. The card's patterns, and those that the paths' own
 * layout gives, are tried on the paths. The first line is a SOURCE too. */
#include "fuzz.h"
#include "store/lexer.h"
#include "store/source.h"
#include "table/matches.h"
#include "table/splits/card.h"
#include "table/splits/formats.h"
#include "table/splits/layout.h"
#include "table/splits/shards.h"

enum { MOST_PATHS = 16, MOST_SPLITS_TRIED = 16 };

static void check_stays_inside(const char *pattern)
{
    PQ_AUTO_FREE char *tidy = NULL;
    pq_error err;
    if (!fuzz_ok(pq_glob_tidy(pattern, &tidy, &err), &err))
        return;
    PQ_AUTO_FREE char *framed = pq_format("/%s/", tidy);
    FUZZ_CHECK(*tidy != '/' && !strstr(framed, "/../"));
}

/* A walk finds a match only if every directory above it leads on. */
static void check_reachable(const pq_glob *glob, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        PQ_AUTO_FREE char *directory = pq_format("%.*s", (int)(slash - path), path);
        FUZZ_CHECK(pq_glob_test(glob, directory, true).leads_on);
    }
}

static bool try_split(const pq_split *split, pq_layout layout)
{
    PQ_AUTO pq_glob *glob = NULL;
    pq_error err;
    if (!fuzz_ok(pq_glob_new(split->patterns, split->pattern_count, pq_split_hides, &glob, &err),
                 &err))
        return false;
    for (size_t i = 0; i < split->pattern_count; i++)
        check_stays_inside(split->patterns[i]);
    size_t unmatched = pq_glob_find_unmatched(glob, layout.paths, layout.count);
    bool found = false;
    for (size_t i = 0; i < layout.count; i++) {
        size_t pattern = pq_glob_test(glob, layout.paths[i], false).pattern;
        if (pattern == PQ_NO_PATTERN)
            continue;
        FUZZ_CHECK(pattern < split->pattern_count && pattern != unmatched);
        check_reachable(glob, layout.paths[i]);
        found = true;
    }
    free(pq_shards_find_gap(layout.paths, layout.count, glob));
    free(pq_shards_find_converted_gap(layout.paths, layout.count));
    return found;
}

static bool try_source(pq_layout layout)
{
    __attribute__((cleanup(pq_source_glob_free))) pq_source_glob source = {0};
    PQ_AUTO_FREE char *directory = pq_source_split_glob(layout.paths[0], 0, &source);
    PQ_AUTO pq_selection *matches = NULL;
    pq_error err;
    if (!directory || !fuzz_ok(pq_matches_select(&source, &matches, &err), &err))
        return false;
    bool found = false;
    for (size_t i = 1; i < layout.count; i++) {
        matches->choose(matches, layout.paths[i], true);
        found |= matches->choose(matches, layout.paths[i], false).is_selected;
    }
    return found;
}

bool fuzz_one(pq_bytes input)
{
    const uint8_t *nul = input.size ? memchr(input.data, '\0', input.size) : NULL;
    pq_bytes readme, line;
    if (!nul || !pq_take(&input, (size_t)(nul - input.data), &readme) || !pq_take(&input, 1, &line))
        return false;
    PQ_AUTO pq_splits *splits = pq_splits_new();
    const char *paths[MOST_PATHS];
    pq_layout layout = {"", paths, 0};
    while (layout.count < MOST_PATHS && pq_lex_line(&input, &line))
        paths[layout.count++] = pq_arena_copy(&splits->arena, line);
    bool found = layout.count && try_source(layout);

    pq_card card;
    pq_error err;
    fuzz_ok(pq_card_find(readme, false, &card, &err), &err);
    if (!fuzz_ok(pq_card_find(readme, true, &card, &err), &err) ||
        !fuzz_ok(pq_card_parse(card, splits, &err), &err))
        return false;
    if (!splits->configs.count && !pq_layout_of_shards(layout, splits) &&
        !pq_layout_of_conversion(layout, readme.size % 2, splits))
        pq_layout_of_words(layout, splits);
    size_t tried = 0;
    PQ_EACH (config, &splits->configs)
        for (size_t i = 0; i < config->split_count && tried++ < MOST_SPLITS_TRIED; i++)
            found |= try_split(&config->splits[i], layout);
    return found;
}

#define SEED(text) sink((pq_bytes){(const uint8_t *)(text), sizeof(text) - 1})

void fuzz_seeds(fuzz_sink *sink)
{
    SEED("---\nconfigs:\n- config_name: a\n  default: true\n  data_dir: d/../e\n  data_files:\n"
         "  - split: train\n    path: [x.parquet, '**/t?-[0-9]*']\n---\n# Text\n\0e/x.parquet");
    SEED("\xEF\xBB\xBF---\r\nb: &b {data_files: &f 'x/'}\r\nconfigs: [{<<: [*b], config_name: n}]"
         "\r\n---\0x/y/z.parquet");
    SEED("\0data/train-00000-of-00003.parquet\ndata/train-00002-of-00003-ab.parquet");
    SEED("\0en/partial-train/0000.parquet\nen/test-part0/0000.parquet\nfr/x/0001.parquet");
    SEED("\0a/my_dev/0.parquet\n.hidden/test/1-of-2.parquet");
    SEED("\0https://u@[::1]:8/y=1/a%20%2A*/**/_*.pq?q=*\na *x/b/_c.pq");
    SEED("\0s3://bucket/y=202[34]\ny=2024/\xC3\xA9.parquet");
}
