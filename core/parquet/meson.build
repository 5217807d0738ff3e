core_sources += files('annotation.c', 'bloom.c', 'chunk_info.c', 'creator.c', 'element.c',
  'encryption.c', 'footer.c', 'footer_schema.c', 'meaning.c', 'media.c',
  'names.c', 'page_header.c', 'page_index.c',
  'schema.c', 'thrift.c', 'thrift_writer.c', 'type.c', 'way.c', 'meaning/arrow.c',
  'meaning/extension.c', 'meaning/features.c', 'meaning/flatbuffer.c', 'meaning/geo.c',
  'meaning/pandas.c', 'meaning/reading.c')
