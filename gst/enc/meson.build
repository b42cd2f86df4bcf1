plugin_sources += files(
  'active_encoder.c',
  'caps.c',
  'enc.c',
  'enc_log.c',
  'enc_properties.c',
  'events.c',
  'negotiation.c',
  'prefix.c',
  'recovery.c',
  'streaming.c',
)
