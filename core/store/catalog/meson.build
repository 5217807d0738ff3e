core_sources += files(
  'account.c', 'buckets.c', 'catalog.c', 'connections.c', 'grant.c', 'loaded.c', 'login.c',
  'lookup.c', 'names.c', 'prefixes.c', 'rest.c')
