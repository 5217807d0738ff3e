core_sources += files('alp.c', 'bitpack.c', 'codec.c', 'decompressor.c', 'delta.c',
  'delta_bytes.c', 'dictionary.c', 'levels.c', 'lz4_pieces.c', 'page.c', 'plain.c', 'rle.c',
  'snappy.c', 'split.c', 'values.c')
core_deps += [dependency('libzstd'), dependency('snappy'), dependency('liblz4'),
  dependency('libbrotlidec'), dependency('libdeflate'), dependency('zlib')]

# For scripts/bench, which times the decoder alone.
shared_module('snappy_decoder', 'snappy.c', include_directories: '../..', build_by_default: false)
