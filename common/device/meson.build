library_sources += files(
  'device.c',
  'device_options.c',
  'frame_memory.c',
  'gpu_obstacle.c',
  'job.c',
)
