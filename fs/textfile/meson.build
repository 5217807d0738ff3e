tree_sources += files('crew.c', 'loan.c', 'piece.c', 'pump.c', 'seek_index.c', 'stream.c',
  'textfile.c')
