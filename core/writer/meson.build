core_sources += files('annotate.c', 'arrow_schema.c', 'file_writer.c', 'bloom_writer.c', 'choose.c',
  'chunk_writer.c', 'compress.c', 'crew.c', 'describe.c', 'page_builder.c', 'encode.c', 'stats_builder.c',
  'feed.c', 'key_values.c', 'dict_builder.c', 'out_schema.c', 'page_list.c', 'remap.c', 'sink.c',
  'spool.c', 'writer.c')
