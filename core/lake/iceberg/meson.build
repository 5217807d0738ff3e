core_sources += files('catalog.c', 'columns.c', 'delete_files.c', 'delete_keys.c',
  'delete_positions.c', 'delete_scopes.c', 'delete_vectors.c', 'deletes.c', 'entries.c', 'expiry.c',
  'file_names.c', 'format.c', 'history.c', 'json.c', 'manifest_list.c', 'metadata.c', 'open.c',
  'origins.c', 'partition.c', 'probe.c', 'projection.c', 'schema.c', 'search.c', 'single_value.c',
  'snapshot.c', 'specs.c', 'statistics.c', 'transforms.c', 'types.c', 'versions.c')
