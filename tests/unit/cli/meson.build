units += ['options']
unit_sources += option_sources
