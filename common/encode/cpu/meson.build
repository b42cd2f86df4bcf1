library_sources += files(
  'cpu_backend.c',
  'packets.c',
  'quantise.c',
)

row_loop_sources += files(
  'block_coder.c',
  'classic_coder.c',
  'wavelet.c',
)
