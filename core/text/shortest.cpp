#include "text/shortest.h"

#include <dragonbox/dragonbox.h>

template <class Float> static pq_shortest shortest(Float value)
{
    namespace policy = jkj::dragonbox::policy;
    auto found =
        jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    return {found.significand, found.exponent};
}

pq_shortest pq_shortest_double(double value)
{
    return shortest(value);
}

pq_shortest pq_shortest_float(float value)
{
    return shortest(value);
}
