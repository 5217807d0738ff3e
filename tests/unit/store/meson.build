units = ['addresses', 'auth', 'disk_cache', 'fetcher', 'filename', 'listings', 'local', 'replies',
         'settings', 'sigv4', 'token_holder', 'transfer']
