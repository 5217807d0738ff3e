core_sources += files(
  'combiner.c',
  'exact_sum.c',
  'fold.c',
  'key.c',
  'key_value.c',
  'merge.c',
  'radix.c',
  'ranges.c',
  'ranking.c',
  'run.c',
  'sorter.c',
)
