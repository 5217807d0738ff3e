core_sources += files('annotate.c', 'arrow_schema.c', 'assembly.c', 'bloom_writer.c', 'choose.c',
  'chunk_writer.c', 'compress.c', 'crew.c', 'describe.c', 'draft.c', 'encode.c', 'extremes.c',
  'feed.c', 'key_values.c', 'lexicon.c', 'out_schema.c', 'page_list.c', 'remap.c', 'sink.c',
  'spool.c', 'writer.c')
