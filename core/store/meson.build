core_sources += files(
  'store.c', 'listing.c', 'path.c', 'filename.c', 'local.c', 'hold.c', 'public.c', 'walk.c',
  'disk_cache.c', 'cache_entry.c', 'cache_space.c', 'scratch.c',
  'fetcher.c', 'fetch_queue.c', 'span.c',
  'http.c', 'transfer.c', 'reply.c', 'url.c', 'lexer.c', 'xml.c', 'settings_file.c',
  'remote.c', 'remote_stat.c', 'remote_read.c', 'remote_copy.c', 'remote_blame.c', 'witnesses.c',
  'web.c', 'web_index.c', 'hub.c', 'hub_address.c', 'hub_pages.c', 'hub_tree.c',
  's3.c', 's3_address.c', 's3_page.c', 'sigv4.c', 'aws_keys.c', 'aws_keyring.c', 'aws_profile.c',
  'command.c')

core_deps += [dependency('libcurl', version: '>= 7.87'), dependency('libcrypto'),
              dependency('expat'), dependency('jansson')]
