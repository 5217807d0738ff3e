units += ['footer', 'names', 'pages', 'schema', 'thrift', 'types']
unit_sources += files('sketch.c')
