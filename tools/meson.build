command_sources = files(
  'batch.c',
  'batch_flags.c',
  'coded_file.c',
  'command.c',
  'decode_command.c',
  'decoded.c',
  'devices_command.c',
  'encode_command.c',
  'encoded.c',
  'file_list.c',
  'file_names.c',
  'formats/dpx_file.c',
  'formats/file_format.c',
  'formats/known_formats.c',
  'formats/pgx_file.c',
  'formats/pnm_file.c',
  'formats/raster.c',
  'formats/raw_file.c',
  'formats/y4m_file.c',
  'host_buffer.c',
  'info_command.c',
  'library_flags.c',
  'main.c',
  'object_pool.c',
  'progress.c',
  'reading.c',
  'sample_flags.c',
  'scratch.c',
  'transcode_command.c',
  'verification.c',
  'whole_file.c',
)
command_args = ['-DVERSION="@0@"'.format(meson.project_version())]

libpng = dependency('libpng', version: '>= 1.6', required: get_option('png'), include_type: 'system')
if libpng.found()
  command_sources += files('formats/png_file.c')
  command_args += '-DHAVE_PNG'
endif
libtiff = dependency('libtiff-4', version: '>= 4.5', required: get_option('tiff'), include_type: 'system')
if libtiff.found()
  command_sources += files('formats/tiff_file.c', 'formats/tiff_handle.c', 'formats/tiff_reader.c')
  command_args += '-DHAVE_TIFF'
endif
summary({'PNG files': libpng.found(), 'TIFF files': libtiff.found()}, bool_yn: true)

command_dependencies = [htj2k, glib, libpng, libtiff, dependency('threads'), cc.find_library('m')]
command_program = executable(
  'cudahtj2k',
  command_sources,
  c_args: command_args,
  include_directories: root_includes,
  dependencies: command_dependencies,
  install: true,
  install_rpath: system_prefix ? '' : get_option('prefix') / get_option('libdir'),
)

# The man page takes its flags from the program's help, so a cross build has one only with an emulator.
man_page = []
if meson.can_run_host_binaries()
  man_page = custom_target(
    'man-page',
    input: 'cudahtj2k.1.in',
    output: 'cudahtj2k.1',
    command: [find_program('make-man-page'), '@INPUT@', '@OUTPUT@', command_program],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
