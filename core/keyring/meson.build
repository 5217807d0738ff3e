core_sources += files('key_text.c', 'keyring.c', 'material.c')
