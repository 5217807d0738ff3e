core_sources += files('bind.c', 'bind_declared.c', 'fill.c', 'find_declared.c', 'logged.c', 'logged_rows.c',
  'categories.c', 'category_order.c', 'convert.c', 'datafile.c',
  'dataset.c', 'dataset_root.c', 'declared.c', 'deletes.c', 'derived.c',
  'duplicate.c', 'extent.c', 'fingerprint.c', 'glob.c', 'hive.c',
  'inventory.c', 'inventory_logs.c', 'manifest.c', 'matches.c', 'parts.c', 'recheck.c', 'routes.c',
  'table.c', 'table_format.c', 'table_markers.c', 'table_probe.c', 'unite.c', 'widen.c',
  'splits/card.c', 'splits/conversion.c', 'splits/formats.c', 'splits/layout.c', 'splits/shards.c',
  'splits/split_manifest.c', 'splits/splits.c', 'splits/survey.c', 'splits/yaml_value.c')

core_deps += dependency('yaml-0.1')
