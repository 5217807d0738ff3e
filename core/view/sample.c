/* The numbers are halved again and again, as a tree. How many of a node's draws fall in its left
 * half follows the hypergeometric distribution, and a leaf makes its draws by Floyd's algorithm.
 * Each node has random numbers of its own, so it depends only on the nodes above it.
 *
 * Only integers and the four basic operations on doubles are used, and no function of libm, so that
 * a seed gives the same rows on any machine. A change to those rows must raise PQ_RENDERER_VERSION.
 */
#include "view/sample.h"

#include <assert.h>
#include <stdatomic.h>

enum { LEAF_WORDS = 32, LEAF_LENGTH = 64 * LEAF_WORDS, KEPT_SPLITS = 2048 };
#define NEGLIGIBLE_WEIGHT 1e-13 /* of an outcome, where the likeliest has 1 */

struct pq_sample {
    uint64_t limit, size, seed;
    _Atomic uint64_t splits[KEPT_SPLITS]; /* by node: one more than the draws on its left, or 0 */
};

typedef struct {
    uint64_t id;            /* the root's is 1, and the halves of n are 2n and 2n + 1 */
    uint64_t first, length; /* its numbers */
    uint64_t rank, draws;   /* how many of the sample lie before it, and in it */
} node;

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static uint64_t mix(uint64_t state, uint64_t more)
{
    return next_random(&state) ^ next_random(&more) * 3;
}

/* The seed takes in the limit and the size, so that a sample of a sample is independent of it. */
pq_sample *pq_sample_new(uint64_t limit, uint64_t size, uint64_t seed)
{
    assert(size <= limit);
    pq_sample *sample = pq_shared_new(sizeof *sample, NULL);
    sample->limit = limit;
    sample->size = size;
    sample->seed = mix(mix(seed, limit), size);
    return sample;
}

/* Goes outwards from the likeliest outcome, adding up the weights of those in which `own` has more
 * than `*drawn` of the draws. It stops when the sum reaches `goal`, or grows no more. */
static double add_tail(uint64_t own, uint64_t other, uint64_t draws, double goal, uint64_t *drawn)
{
    double sum = 0, weight = 1;
    for (uint64_t most = PQ_MIN(own, draws);
         *drawn < most && sum < goal && weight > NEGLIGIBLE_WEIGHT; ++*drawn) {
        double ways_up = (double)(own - *drawn) * (double)(draws - *drawn);
        double ways_down = (double)(*drawn + 1) * (double)(other + *drawn + 1 - draws);
        weight *= ways_up / ways_down;
        sum += weight;
    }
    return sum;
}

/* How many of `draws` fall among `left` numbers, and not among `right` more. */
static uint64_t draw_hypergeometric(uint64_t left, uint64_t right, uint64_t draws, uint64_t state)
{
    uint64_t mode = (uint64_t)((unsigned __int128)(draws + 1) * (left + 1) / (left + right + 2));
    uint64_t on_left = mode, on_right = draws - mode;
    double above = add_tail(left, right, draws, 0x1p64, &on_left);
    double below = add_tail(right, left, draws, 0x1p64, &on_right);
    double goal = (double)(next_random(&state) >> 11) * 0x1p-53 * (above + below + 1);
    on_left = mode;
    on_right = draws - mode;
    if (goal < above)
        add_tail(left, right, draws, goal, &on_left);
    else if (goal < above + below)
        add_tail(right, left, draws, goal - above, &on_right);
    return on_left > mode ? on_left : draws - on_right;
}

static void split(pq_sample *sample, node whole, node *left, node *right)
{
    uint64_t half = whole.length / 2;
    uint64_t kept = whole.id < KEPT_SPLITS ? sample->splits[whole.id] : 0;
    uint64_t draws = kept ? kept - 1
                          : draw_hypergeometric(half, whole.length - half, whole.draws,
                                                mix(sample->seed, whole.id));
    if (!kept && whole.id < KEPT_SPLITS)
        sample->splits[whole.id] = draws + 1;
    *left = (node){2 * whole.id, whole.first, half, whole.rank, draws};
    *right = (node){2 * whole.id + 1, whole.first + half, whole.length - half, whole.rank + draws,
                    whole.draws - draws};
}

/* Sets a bit for each of the leaf's draws, in words that are zero. */
static void draw_leaf(const pq_sample *sample, node leaf, uint64_t *words)
{
    uint64_t state = mix(sample->seed, leaf.id);
    for (uint64_t last = leaf.length - leaf.draws; last < leaf.length; last++) {
        uint64_t bit = (uint64_t)((unsigned __int128)next_random(&state) * (last + 1) >> 64);
        bit = words[bit / 64] >> bit % 64 & 1 ? last : bit;
        words[bit / 64] |= (uint64_t)1 << bit % 64;
    }
}

static node root_of(const pq_sample *sample)
{
    return (node){.id = 1, .length = sample->limit, .draws = sample->size};
}

uint64_t pq_sample_rank(pq_sample *sample, uint64_t number)
{
    if (number >= sample->limit)
        return sample->size;
    node at = root_of(sample);
    while (at.draws && at.length > LEAF_LENGTH) {
        node left, right;
        split(sample, at, &left, &right);
        at = number < right.first ? left : right;
    }
    uint64_t words[LEAF_WORDS] = {0}, bits = number - at.first;
    if (!at.draws)
        return at.rank;
    draw_leaf(sample, at, words);
    words[bits / 64] &= ~(UINT64_MAX << bits % 64);
    for (size_t i = 0; i <= bits / 64; i++)
        at.rank += (uint64_t)__builtin_popcountll(words[i]);
    return at.rank;
}

static void select_in_leaf(const pq_sample *sample, node leaf, uint64_t *ranks, size_t count)
{
    uint64_t words[LEAF_WORDS] = {0};
    draw_leaf(sample, leaf, words);
    for (size_t i = 0, done = 0; i < LEAF_WORDS; i++)
        for (uint64_t word = words[i]; word && done < count; word &= word - 1)
            if (ranks[done] == leaf.rank++)
                ranks[done++] = leaf.first + 64 * i + (uint64_t)__builtin_ctzll(word);
}

static void select_in(pq_sample *sample, node whole, uint64_t *ranks, size_t count)
{
    if (!count)
        return;
    if (whole.length <= LEAF_LENGTH) {
        select_in_leaf(sample, whole, ranks, count);
        return;
    }
    node left, right;
    split(sample, whole, &left, &right);
    size_t on_left = pq_count_below(ranks, count, right.rank);
    select_in(sample, left, ranks, on_left);
    select_in(sample, right, ranks + on_left, count - on_left);
}

void pq_sample_select(pq_sample *sample, uint64_t *ranks, size_t count)
{
    assert(!count || ranks[count - 1] < sample->size);
    select_in(sample, root_of(sample), ranks, count);
}
