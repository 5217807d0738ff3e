core_sources += files('ahead.c', 'block_tags.c', 'chunk.c', 'chunk_cache.c', 'column.c',
  'column_pieces.c', 'encrypted_page.c', 'estimate.c', 'file.c', 'keep.c', 'key_finder.c',
  'large_page.c', 'large_page_check.c', 'page_locator.c', 'page_piece.c', 'page_stream.c',
  'piece_loader.c', 'tail.c', 'unlock.c')
