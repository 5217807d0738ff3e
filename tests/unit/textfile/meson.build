units += ['reads', 'seek_index']
unit_sources += files('../../support/craft.c')
