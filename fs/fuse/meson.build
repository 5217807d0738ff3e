program_sources += files()
