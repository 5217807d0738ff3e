units += ['faults', 'quirks']
unit_sources += files('../../support/craft.c', 'reading.c')
