units += ['bounds', 'fold', 'key_type', 'literal', 'matcher', 'nearest', 'order', 'set', 'substring']
