syntax_sources += files(
  'boxes.c',
  'coding.c',
  'extensions.c',
  'geometry.c',
  'headers.c',
  'packet_limits.c',
  'packet_order.c',
  'packet_reader.c',
  'qfactor.c',
  'scan.c',
  'wavelet_kernels.c',
)
