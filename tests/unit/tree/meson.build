units = ['nodes', 'sizes', 'versions']
unit_sources = files('browser.c')
