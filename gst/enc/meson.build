plugin_sources += files(
  'active_encoder.c',
  'caps.c',
  'enc.c',
  'events.c',
  'negotiation.c',
  'prefix.c',
  'recovery.c',
  'streaming.c',
)
