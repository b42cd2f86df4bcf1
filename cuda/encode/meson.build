cuda_sources += files(
  'cuda_backend.c',
  'dispatch.c',
  'launches.c',
  'workspace.c',
)
