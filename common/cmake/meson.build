# These let CMake's find_package() find the library. Making them needs no CMake.
cmake_dir = get_option('libdir') / 'cmake/cudahtj2k'
cmake_values = {
  'VERSION': meson.project_version(),
  'LIBRARY': fs.name(library.full_path()),
  'CMAKE_DIR': get_option('prefix') / cmake_dir,
  'INCLUDE_DIR': get_option('prefix') / get_option('includedir') / 'cudahtj2k',
}
foreach name : ['cudahtj2k-config.cmake', 'cudahtj2k-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values, install_dir: cmake_dir)
endforeach
