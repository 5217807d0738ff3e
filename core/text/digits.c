#include "text/digits.h"

const uint64_t pq_powers_of_ten[20] = {
    (uint64_t)1e0,  (uint64_t)1e1,  (uint64_t)1e2,  (uint64_t)1e3,  (uint64_t)1e4,
    (uint64_t)1e5,  (uint64_t)1e6,  (uint64_t)1e7,  (uint64_t)1e8,  (uint64_t)1e9,
    (uint64_t)1e10, (uint64_t)1e11, (uint64_t)1e12, (uint64_t)1e13, (uint64_t)1e14,
    (uint64_t)1e15, (uint64_t)1e16, (uint64_t)1e17, (uint64_t)1e18, (uint64_t)1e19,
};

#define FIVE_POWERS(n) (n), 5 * (n), 25 * (n), 125 * (n), 625 * (n)
const uint64_t pq_powers_of_five[26] = {
    FIVE_POWERS(1ULL),           FIVE_POWERS(3125ULL),           FIVE_POWERS(9765625ULL),
    FIVE_POWERS(30517578125ULL), FIVE_POWERS(95367431640625ULL), 298023223876953125ULL,
};

/* Each of these follows `head` with every string of that many digits. */
#define ONE(head)                                                                                  \
    head "0", head "1", head "2", head "3", head "4", head "5", head "6", head "7", head "8",      \
        head "9"
#define TWO(head)                                                                                  \
    ONE(head "0"), ONE(head "1"), ONE(head "2"), ONE(head "3"), ONE(head "4"), ONE(head "5"),      \
        ONE(head "6"), ONE(head "7"), ONE(head "8"), ONE(head "9")
#define THREE(head)                                                                                \
    TWO(head "0"), TWO(head "1"), TWO(head "2"), TWO(head "3"), TWO(head "4"), TWO(head "5"),      \
        TWO(head "6"), TWO(head "7"), TWO(head "8"), TWO(head "9")

_Alignas(4) const char pq_digit_fours[PQ_E4][4] = {
    THREE("0"), THREE("1"), THREE("2"), THREE("3"), THREE("4"),
    THREE("5"), THREE("6"), THREE("7"), THREE("8"), THREE("9"),
};
