units += ['codec', 'decompressor', 'integers', 'values']
