units += ['human', 'json', 'reports', 'verify']
unit_sources += files('../parquet/sketch.c', 'specimen.c')
