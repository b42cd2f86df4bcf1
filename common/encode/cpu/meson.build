library_sources += files(
  'cpu_backend.c',
  'packet_writer.c',
  'quantise.c',
  'strips.c',
)

row_loop_sources += files(
  'classic_block_coder.c',
  'forward_wavelet.c',
  'ht_block_coder.c',
  'surveying.c',
)
