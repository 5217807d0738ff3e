units += ['slices']
unit_sources += files('../../support/craft.c')
