core_sources += files(
  'cells.c',
  'decimal.c',
  'digits.c',
  'escape.c',
  'floats.c',
  'indent.c',
  'integers.c',
  'json_order.c',
  'json_reader.c',
  'json_scan.c',
  'kernel.c',
  'leaf.c',
  'nested.c',
  'numbers_avx2.c',
  'plan.c',
  'plan_variant.c',
  'rows.c',
  'search.c',
  'search_avx2.c',
  'shortest.cpp',
  'shredded.c',
  'strip.c',
  'times.c',
  'times_avx2.c',
  'value.c',
  'variant.c',
  'wkt.c',
  'workspace.c',
)

# Dragonbox is one header. It installs into a folder named for its version, and tells only CMake
# where that is. A copy that the compiler can already see needs no CMake.
if not meson.get_compiler('cpp').has_header('dragonbox/dragonbox.h')
  core_deps += dependency('dragonbox', method: 'cmake', modules: 'dragonbox::dragonbox',
    version: '>= 1.1', include_type: 'system',
    not_found_message: 'Finding Dragonbox needs cmake too: see docs/install.md')
endif
