core_sources += files(
  'cloud.c', 'environment.c', 'filename.c', 'ini.c', 'json.c', 'lexer.c', 'listing.c', 'path.c',
  'settings_file.c', 'source.c', 'store.c', 'whole.c',
  'local/hold.c', 'local/list.c', 'local/local.c', 'local/public.c', 'local/walk.c',
  'cache/disk_cache.c', 'cache/entry.c', 'cache/scratch.c', 'cache/scratch_object.c', 'cache/space.c',
  'fetch/block.c', 'fetch/fetcher.c', 'fetch/queue.c',
  'http/client.c', 'http/headers.c', 'http/refusal.c', 'http/reply.c', 'http/transfer.c',
  'http/url.c', 'http/xml.c',
  'auth/command.c', 'auth/credential.c', 'auth/issuer.c', 'auth/machine.c', 'auth/token_holder.c',
  'remote/canaries.c', 'remote/copy.c', 'remote/denials.c', 'remote/failure.c', 'remote/read.c',
  'remote/remote.c', 'remote/stat.c',
  'web/index.c', 'web/web.c',
  'hub/address.c', 'hub/hub.c', 'hub/pages.c', 'hub/tree.c',
  'bucket/bucket.c', 'bucket/page.c', 'bucket/url.c')

subdir('aws')
subdir('azure')
subdir('catalog')
subdir('gcs')
subdir('s3')

core_deps += [dependency('libcurl', version: '>= 7.87'), dependency('expat')]
