units += ['array', 'budget', 'bytes', 'cache', 'log', 'page_cache', 'pool']
