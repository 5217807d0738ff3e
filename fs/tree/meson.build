tree_sources += files('alternatives.c', 'body.c', 'cell_content.c', 'cell_names.c', 'example.c',
  'files_report.c',
  'guides.c', 'handle.c', 'hints.c', 'key.c', 'kinds.c', 'listing.c', 'lookup.c', 'max_measure.c',
  'mirror.c', 'mtimes.c', 'node.c', 'outline.c', 'parquet_content.c', 'place.c', 'report_body.c',
  'report_content.c', 'rgignore.c', 'root_guide.c', 'slash.c', 'source.c', 'split_nodes.c', 'stat.c', 'status.c',
  'steps.c', 'tables.c', 'text_content.c', 'tree.c')
