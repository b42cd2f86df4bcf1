plugin_sources += files(
  'describe.c',
  'element_helpers.c',
  'presets.c',
  'properties.c',
  'stats.c',
)
