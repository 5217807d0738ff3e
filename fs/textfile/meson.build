tree_sources += files('loan.c', 'pump.c', 'pump_tasks.c', 'seek_index.c', 'stream.c',
  'text_block.c', 'textfile.c')
