tree_sources += files('loan.c')
