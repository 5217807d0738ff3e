core_sources += files('grid.c', 'human.c', 'json.c')
