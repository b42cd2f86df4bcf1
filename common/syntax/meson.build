syntax_sources += files(
  'scan.c',
)
