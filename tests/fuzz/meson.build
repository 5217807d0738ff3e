fuzz_args = ['-DPQ_TEST_DATA="@0@"'.format(meson.project_source_root() / 'tests/data')]
fuzz_support = static_library('fuzz_support', 'browser.c', 'fixtures.c', 'logs.c',
  c_args: fuzz_args, dependencies: tree)

test('sweep',
  executable('test_sweep', 'test_sweep.c', c_args: fuzz_args, link_with: fuzz_support,
    include_directories: include_directories('..'), dependencies: [tree, cmocka]),
  suite: 'fuzz', timeout: 600)

foreach target : ['footer', 'page', 'value', 'path', 'listing', 'cache', 'meaning', 'file', 'pieces',
                  'command', 'splits', 'json', 'delta', 'iceberg', 'avro', 'vector', 'lake',
                  'auth', 'aws', 'gcs', 'azure', 'catalog', 'keys']
  source = ['fuzz_' + target + '.c', target == 'command' ? role_sources + reading_sources : []]
  findings = '-DPQ_FUZZ_FINDINGS="@0@"'.format(meson.current_source_dir() / 'findings' / target)
  test(target,
    executable('replay_' + target, source, 'replay.c', c_args: [fuzz_args, findings],
      link_with: fuzz_support, dependencies: tree),
    suite: 'fuzz', timeout: 120)

  # Only clang can link these: scripts/fuzz asks for them.
  executable('fuzz_' + target, source, 'libfuzzer.c', c_args: fuzz_args, build_by_default: false,
    link_with: fuzz_support, link_args: '-fsanitize=fuzzer', dependencies: tree)
endforeach
