plugin_sources += files(
  'assembly.c',
  'cutter.c',
  'depay.c',
  'packets.c',
  'pay.c',
  'payload_header.c',
  'precincts.c',
  'signalling.c',
)
