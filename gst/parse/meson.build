plugin_sources += files(
  'arrivals.c',
  'autoplugging.c',
  'cadence.c',
  'gap.c',
  'parse.c',
  'seek.c',
  'sink_caps.c',
  'type_finders.c',
  'waiting.c',
)
