core_sources += files('address.c', 'avro.c', 'avro_schema.c', 'avro_value.c', 'locations.c',
  'roaring.c', 'stash.c', 'stores.c', 'value.c', 'version_name.c')
subdir('delta')
subdir('iceberg')
subdir('spark')
