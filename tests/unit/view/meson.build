units += ['morsels']
unit_sources += files('../../support/craft.c')
