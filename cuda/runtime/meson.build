cuda_sources += files(
  'cuda_device.c',
  'driver.c',
  'gpu.c',
  'gpu_memory.c',
  'huge_pages.c',
  'launch.c',
  'module.c',
  'stager.c',
  'stream.c',
  'time_marks.c',
  'transfer.c',
)

cuda_modules += {'probe': files('probe.cu')}
