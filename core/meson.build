# Each directory adds its sources, and the libraries that only it sees.
core_sources = []
core_deps = [dependency('threads'), cc.find_library('m'), dependency('libxxhash'),
             dependency('libcrypto'), dependency('jansson', version: '>= 2.14')]

foreach layer : ['base', 'store', 'parquet', 'parquet/encoding', 'text', 'reader', 'table',
                 'query', 'view', 'writer', 'sort', 'inspect']
  subdir(layer)
endforeach

core_include = include_directories('.')
core = declare_dependency(
  link_with: static_library('pqcore', core_sources,
    include_directories: core_include, dependencies: core_deps),
  include_directories: core_include,
  dependencies: core_deps)
