program_sources += files('progress.c', 'report.c')
