plugin_sources += files(
  'describe.c',
  'downstream.c',
  'element_helpers.c',
  'frame_queue.c',
  'latency.c',
  'pad_walk.c',
  'preset_value.c',
  'presets.c',
  'properties.c',
  'property_store.c',
  'stats.c',
  'stream_caps.c',
)
