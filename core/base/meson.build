core_deps += dependency('libutf8proc')
core_sources += files('aes.c', 'arena.c', 'array.c', 'ascii.c', 'budget.c', 'buffer.c', 'cache.c',
  'cancel.c', 'error.c', 'heap.c', 'log.c', 'memory.c', 'page_cache.c', 'pool.c', 'runtime.c')
