# Each directory adds its sources, and the libraries that only it sees.
core_sources = []
core_deps = [dependency('threads'), cc.find_library('m'), dependency('libxxhash'),
             dependency('libcrypto'), dependency('jansson', version: '>= 2.14')]

foreach layer : ['base', 'store', 'keyring', 'parquet', 'parquet/encoding', 'text', 'reader',
                 'table', 'query', 'view', 'lake', 'writer', 'sort', 'inspect']
  subdir(layer)
endforeach

# Nearly any source may decide which rows a view has. Their digest is in the key of every kept
# result, so that none outlives a change to them.
core_sources += custom_target(input: core_sources, output: 'digest.c', capture: true,
  command: [find_program('base/digest.sh'), '@INPUT@'])

core_include = include_directories('.')
core = declare_dependency(
  link_with: static_library('pqcore', core_sources,
    include_directories: core_include, dependencies: core_deps),
  include_directories: core_include,
  dependencies: core_deps)
