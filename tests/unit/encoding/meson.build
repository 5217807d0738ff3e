units += ['codec', 'integers', 'values']
