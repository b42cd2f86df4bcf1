cuda_sources += files(
  'cuda_decoder.c',
  'decode_launches.c',
  'pass_warps.c',
  'stream_uploads.c',
)

cuda_modules += {'decode': files('kernels/decode_kernels.cu')}
