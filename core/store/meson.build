core_sources += files(
  'filename.c', 'lexer.c', 'listing.c', 'path.c', 'settings_file.c', 'source.c', 'store.c',
  'local/hold.c', 'local/list.c', 'local/local.c', 'local/public.c', 'local/walk.c',
  'cache/disk_cache.c', 'cache/entry.c', 'cache/scratch.c', 'cache/scratch_object.c', 'cache/space.c',
  'fetch/block.c', 'fetch/fetcher.c', 'fetch/queue.c',
  'http/client.c', 'http/headers.c', 'http/reply.c', 'http/transfer.c', 'http/url.c', 'http/xml.c',
  'remote/canaries.c', 'remote/copy.c', 'remote/failure.c', 'remote/read.c', 'remote/remote.c',
  'remote/stat.c',
  'web/index.c', 'web/web.c',
  's3/address.c', 's3/command.c', 's3/ini.c', 's3/keyring.c', 's3/keys.c', 's3/page.c',
  's3/profile.c', 's3/s3.c', 's3/sigv4.c',
  'hub/address.c', 'hub/hub.c', 'hub/pages.c', 'hub/tree.c')

core_deps += [dependency('libcurl', version: '>= 7.87'), dependency('expat')]
