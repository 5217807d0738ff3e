core_sources += files('ahead.c', 'chunk.c', 'column.c', 'page_locator.c', 'file.c', 'keep.c', 'tail.c')
