core_sources += files('ini.c', 'keys.c', 'profile.c', 'sigv4.c')
