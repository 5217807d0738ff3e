tree_sources += files()
