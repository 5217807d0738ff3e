units = ['search', 'numbers', 'twins', 'dates', 'strings', 'wkt', 'variant', 'levels', 'rows',
         'measure']
unit_sources = files('rendering.c')
