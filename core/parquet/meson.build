core_sources += files()
core_sources += files('thrift_writer.c')
