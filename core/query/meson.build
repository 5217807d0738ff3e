core_sources += files('bounds.c', 'nearest.c', 'order.c', 'trust.c')
