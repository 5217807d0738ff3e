core_sources += files('ahead.c', 'chunk.c', 'column.c', 'directory.c', 'file.c', 'keep.c', 'tail.c')
