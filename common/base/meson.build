syntax_sources += files(
  'error.c',
)

library_sources += files(
  'pool.c',
  'statistics.c',
)
