core_sources += files(
  'cells.c',
  'decimal.c',
  'digits.c',
  'escape.c',
  'floats.c',
  'integers.c',
  'leaf.c',
  'nested.c',
  'plan.c',
  'plan_variant.c',
  'rows.c',
  'search.c',
  'search_avx2.c',
  'shortest.cpp',
  'shredded.c',
  'times.c',
  'value.c',
  'variant.c',
  'wkt.c',
  'workspace.c',
)

# Dragonbox is one header. Debian keeps it in a folder named for its version, and describes that
# only to CMake, which nothing else here needs.
dragonbox = declare_dependency(compile_args: '-isystem/usr/include/dragonbox-1.1.3')
meson.get_compiler('cpp').has_header('dragonbox/dragonbox.h', dependencies: dragonbox,
  required: true)
core_deps += dragonbox
