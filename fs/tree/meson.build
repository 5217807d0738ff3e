tree_sources += files('example.c', 'files_report.c', 'guides.c', 'handle.c', 'kinds.c', 'lookup.c',
  'mirror.c', 'node.c', 'parquet_content.c', 'place.c', 'report_content.c', 'source.c', 'status.c',
  'steps.c', 'tables.c', 'text_content.c', 'tree.c')
