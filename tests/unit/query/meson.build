units += ['bounds', 'caseless', 'key_type', 'literal', 'matcher', 'nearest', 'order', 'set', 'substring']
