library_sources += files(
  'device.c',
  'device_options.c',
  'frame_memory.c',
  'job.c',
)
