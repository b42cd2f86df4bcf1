syntax_sources += files(
  'array.c',
  'error.c',
)

library_sources += files(
  'cores.c',
  'counters.c',
  'host_state.c',
  'option_table.c',
  'pool.c',
  'sized.c',
)
