plugin_sources += files(
  'arrivals.c',
  'cadence.c',
  'framing.c',
  'gap.c',
  'labels.c',
  'parse.c',
  'seek.c',
  'sink_caps.c',
  'type_finders.c',
  'waiting.c',
)
