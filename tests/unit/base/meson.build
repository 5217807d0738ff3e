units += ['aes', 'array', 'ascii', 'budget', 'bytes', 'cache', 'cache_reserve', 'log',
  'page_cache', 'pool']
