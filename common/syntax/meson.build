syntax_sources += files(
  'coding.c',
  'geometry.c',
  'headers.c',
  'packet_order.c',
  'packet_reader.c',
  'scan.c',
)
