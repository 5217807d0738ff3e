query_sources = files(
  'bounds.c',
  'caseless.c',
  'compile.c',
  'condition.c',
  'constant.c',
  'filter.c',
  'guess.c',
  'habits.c',
  'json_condition.c',
  'judge.c',
  'key_type.c',
  'labels.c',
  'literal.c',
  'literal_duration.c',
  'literal_number.c',
  'literal_time.c',
  'matcher.c',
  'nearest.c',
  'order.c',
  'pattern.c',
  'predicate.c',
  'prune.c',
  'prune_bloom.c',
  'prune_dictionary.c',
  'prune_offsets.c',
  'prune_pages.c',
  'prune_statistics.c',
  'reach_bind.c',
  'reach_field.c',
  'reach_json.c',
  'reach_map.c',
  'reach_run.c',
  'regex.c',
  'resolve.c',
  'search.c',
  'set.c',
  'substring.c',
  'tested.c',
  'trace.c',
  'trust.c',
  'words.c',
)
core_sources += query_sources
core_deps += dependency('libpcre2-8')

# These files decide which rows a filter gives, and which statistics it believes. Their digest is in
# the key of every kept result, so that none outlives a change to them.
fs = import('fs')
digests = ''
foreach source : query_sources + files('../parquet/bloom.c', '../parquet/chunk_info.c',
    '../parquet/creator.c', '../parquet/page_index.c', '../table/category_order.c',
    '../text/json_scan.c')
  fs.read(source) # so that a change to it configures the build again
  digests += fs.hash(source, 'sha1').substring(0, 16)
endforeach
configure_file(output: 'digest.h', configuration: {'PQ_QUERY_DIGEST': '"@0@"'.format(digests)})
