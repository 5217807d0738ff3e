core_sources += files('cache_entry.c', 'cache_space.c', 'disk_cache.c', 'listing.c', 'local.c',
                      'path.c', 'public.c', 'store.c', 'walk.c')
