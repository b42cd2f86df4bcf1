plugin_sources += files(
  'cadence.c',
  'parse.c',
  'sink_caps.c',
  'wrapper.c',
)
