tree_sources += files('crew.c', 'loan.c', 'passage.c', 'pump.c', 'seek_index.c', 'stream.c',
  'textfile.c')
