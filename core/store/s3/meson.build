core_sources += files('address.c', 'page.c', 's3.c')
