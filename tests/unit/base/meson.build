units += ['budget', 'bytes', 'cache', 'log', 'pool']
