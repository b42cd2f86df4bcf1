common_includes = include_directories('.')
library_dependencies = [
  dependency('threads'),
  dependency('dl'),
  cc.find_library('m'),
  cuda_headers,
]

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mbmi', '-mbmi2']}
endif
row_loops = []
foreach name, flags : instruction_sets
  row_loops += static_library(
    'cpu_' + name,
    files('cpu/block_coder.c', 'cpu/wavelet.c'),
    c_args: ['-DCPU_ISA=' + name, flags],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

# Tests of single stages link this, to reach what the shared library hides.
internals = static_library(
  'internals',
  files(
    'budget.c',
    'cpu/backend.c',
    'cpu/packets.c',
    'cpu/rate.c',
    'device.c',
    'encoder.c',
    'error.c',
    'formats.c',
    'geometry.c',
    'input.c',
    'main_header.c',
    'options.c',
    'params.c',
    'plan.c',
    'pool.c',
    'profiles.c',
    'quantiser.c',
    'settings.c',
    'vlc_tables.c',
  ),
  cuda_sources,
  link_whole: row_loops,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
)

htj2k = declare_dependency(
  include_directories: common_includes,
  link_with: shared_library(
    'cudahtj2k',
    link_whole: internals,
    dependencies: library_dependencies,
    version: meson.project_version(),
    install: true,
  ),
)
install_headers('htj2k.h', subdir: 'cudahtj2k')
