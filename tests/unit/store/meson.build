units = ['addresses', 'auth', 'azure', 'catalog', 'disk_cache', 'fetcher', 'filename', 'gcs',
         'listings', 'local', 'replies', 'settings', 'sigv4', 'token_holder', 'transfer']
