library_sources += files(
  'formats.c',
)
