plugin_sources += files(
  'keys.c',
  'klv.c',
  'local_set.c',
  'picture_descriptor.c',
  'sound_descriptor.c',
)
