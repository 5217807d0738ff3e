units += ['bounds', 'literal', 'matcher', 'nearest', 'order', 'set']
