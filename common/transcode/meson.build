library_sources += files(
  'block_content.c',
  'block_recoder.c',
  'file_copy.c',
  'header_copy.c',
  'new_packets.c',
  'new_stream.c',
  'refinement_coder.c',
  'source.c',
  'transcode.c',
)
