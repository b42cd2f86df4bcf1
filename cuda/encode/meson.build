cuda_sources += files(
  'cuda_backend.c',
  'delivery.c',
  'dispatch.c',
  'launches.c',
  'workspace.c',
)

cuda_modules += {'encode': files('kernels/kernels.cu')}
