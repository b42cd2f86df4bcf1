library_sources += files(
  'classic_codes.c',
  'formats.c',
  'ht_codes.c',
)
