plugin_sources += files(
  'dec.c',
  'dec_log.c',
  'dec_properties.c',
  'decoded_frame.c',
  'input_pictures.c',
  'output_caps.c',
  'pushing.c',
  'setup.c',
  'starting.c',
)
