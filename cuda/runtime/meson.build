cuda_sources += files(
  'driver.c',
  'gpu.c',
  'gpu_memory.c',
  'stream.c',
  'upload.c',
)
