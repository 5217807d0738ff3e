core_sources += files('bind.c', 'datafile.c', 'dataset.c', 'duplicate.c', 'hive.c', 'inventory.c',
  'parts.c', 'routes.c', 'table.c', 'table_format.c', 'unite.c', 'widen.c')
