units += ['faults', 'large_pages', 'quirks']
unit_sources += files('../../support/craft.c', 'reading.c')
