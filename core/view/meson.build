core_sources += files('cost.c', 'cursor.c', 'driver.c', 'turns.c', 'hold.c', 'bound_part.c', 'plan.c', 'queue.c', 'scan.c', 'segment.c',
  'sieve.c', 'slice.c', 'span.c', 'count.c', 'view.c')
