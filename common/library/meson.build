library_sources += files(
  'library.c',
)
