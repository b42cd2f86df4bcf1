syntax_sources += files(
  'array.c',
  'error.c',
)

library_sources += files(
  'pool.c',
  'statistics.c',
)
