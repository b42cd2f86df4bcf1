command_program = executable(
  'cudahtj2k',
  files(
    'coded_file.c',
    'command.c',
    'decode_command.c',
    'info_command.c',
    'library_flags.c',
    'main.c',
    'pgx.c',
  ),
  c_args: '-DVERSION="@0@"'.format(meson.project_version()),
  include_directories: root_includes,
  dependencies: [htj2k, glib],
  install: true,
  install_rpath: system_prefix ? '' : get_option('prefix') / get_option('libdir'),
)
