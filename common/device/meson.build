library_sources += files(
  'device.c',
  'frame_memory.c',
  'job.c',
)
