units += ['array', 'ascii', 'budget', 'bytes', 'cache', 'log', 'page_cache', 'pool']
