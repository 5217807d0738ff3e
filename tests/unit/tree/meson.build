units = ['nodes', 'report_body', 'sizes', 'versions']
unit_sources = files('browser.c')
