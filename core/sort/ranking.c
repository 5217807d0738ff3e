#include "query/key_type.h"
#include "sort/key.h"

static void destroy(void *object)
{
    pq_arena_free(&((pq_ranking *)object)->arena);
}

static int by_label(const void *a, const void *b, void *labels)
{
    const pq_bytes *items = labels;
    return pq_bytes_compare(items[*(const uint32_t *)a], items[*(const uint32_t *)b]);
}

static pq_ranking *ranking_of(pq_labels labels, const char *doubt)
{
    pq_ranking *ranking = pq_shared_new(sizeof *ranking, destroy);
    if (doubt) {
        ranking->doubt = pq_arena_copy(&ranking->arena, pq_bytes_of(doubt));
        return ranking;
    }
    pq_bytes *items = pq_arena_alloc(&ranking->arena, labels.count, sizeof *items);
    uint32_t *ranks = pq_arena_alloc(&ranking->arena, labels.count, sizeof *ranks);
    for (uint32_t i = 0; i < labels.count; i++) {
        items[i] = pq_arena_keep(&ranking->arena, labels.items[i]);
        ranks[i] = i;
    }
    qsort_r(ranks, labels.count, sizeof *ranks, by_label, items);
    ranking->labels = (pq_labels){items, labels.count};
    ranking->ranks = ranks;
    return ranking;
}

typedef struct {
    pq_bytes text;
    pq_point point;
} directory;

static int by_point(const void *first, const void *second)
{
    const directory *a = first, *b = second;
    int order = pq_point_compare(&a->point, &b->point);
    return order ? order : pq_bytes_compare(a->text, b->text);
}

static pq_status rank_directories(const pq_key_type *key, pq_labels texts, pq_ranking **out,
                                  pq_error *err)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    directory *all = pq_arena_alloc(&arena, texts.count, sizeof *all);
    size_t count = 0;
    for (size_t i = 0; i < texts.count; i++) {
        if (!texts.items[i].data)
            continue;
        all[count] = (directory){texts.items[i], PQ_TOP};
        if (!pq_key_is_nan(key, texts.items[i]))
            PQ_TRY(pq_key_point(key, texts.items[i], &arena, &all[count].point, err));
        count++;
    }
    qsort(all, count, sizeof *all, by_point);

    pq_bytes *labels = pq_arena_alloc(&arena, count, sizeof *labels);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || !pq_bytes_equal(all[i].text, all[i - 1].text))
            labels[distinct++] = all[i].text;
    *out = ranking_of((pq_labels){labels, distinct}, NULL);
    return PQ_OK;
}

pq_status pq_ranking_find(const pq_view *view, const pq_field *column, const pq_cancel *cancel,
                          pq_ranking **out, pq_error *err)
{
    const pq_table *table = pq_view_shape_of(view)->table;
    *out = NULL;
    pq_key_type key;
    if (pq_key_type_find(table, column, &key))
        return rank_directories(&key, pq_table_key_values(table, column), out, err);
    if (column->shape != PQ_SHAPE_LEAF || !pq_meaning_of(column)->categorical.ordered)
        return PQ_OK;

    if (pq_table_key_values(table, column).items) {
        *out = ranking_of((pq_labels){0}, "directories do not record it");
        return PQ_OK;
    }
    PQ_AUTO pq_categories *categories = NULL;
    PQ_TRY(pq_view_categories(view, column, cancel, &categories, err));
    *out = ranking_of(categories->labels, categories->doubt);
    return PQ_OK;
}

bool pq_ranking_rank(const pq_ranking *ranking, pq_bytes label, uint32_t *out)
{
    for (size_t low = 0, high = ranking->labels.count; low < high;) {
        size_t middle = (low + high) / 2;
        *out = ranking->ranks[middle];
        int order = pq_bytes_compare(label, ranking->labels.items[*out]);
        if (!order)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}
