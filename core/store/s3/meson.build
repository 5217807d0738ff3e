core_sources += files('address.c', 'name.c', 'page.c', 's3.c', 'session.c')
