#include "text/kernel.h"

#ifdef __x86_64__
#include "text/digits_avx2.h"
#endif

pq_kernel *pq_kernel_best(pq_kernel *plain)
{
#ifdef __x86_64__
    static const struct {
        pq_kernel *plain, *avx2;
    } twins[] = {
        {pq_render_int32, pq_render_int32_avx2},
        {pq_render_int64, pq_render_int64_avx2},
        {pq_render_decimal32, pq_render_decimal32_avx2},
        {pq_render_decimal64, pq_render_decimal64_avx2},
        {pq_render_float, pq_render_float_avx2},
        {pq_render_double, pq_render_double_avx2},
        {pq_render_timestamp, pq_render_timestamp_avx2},
    };
    for (size_t i = 0; i < PQ_COUNT(twins); i++)
        if (twins[i].plain == plain && __builtin_cpu_supports("avx2") &&
            __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))
            return twins[i].avx2;
#endif
    return plain;
}
