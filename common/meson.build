public_includes = include_directories('include')
common_includes = [root_includes, public_includes]
library_dependencies = [
  dependency('threads'),
  dependency('dl'),
  cc.find_library('m'),
  cuda_headers,
]

# Tracing every comparison in the codec's loops would leave a fuzzer few runs, and guide it no better.
fuzz_args = get_option('fuzzers') ? ['-fno-sanitize-coverage=trace-cmp'] : []

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mbmi', '-mbmi2', '-mfma']}
endif
row_loops = []
foreach name, flags : instruction_sets
  row_loops += static_library(
    'cpu_' + name,
    files('encode/cpu/block_coder.c', 'encode/cpu/classic_coder.c', 'encode/cpu/wavelet.c'),
    c_args: ['-DCPU_ISA=' + name, flags, fuzz_args],
    include_directories: common_includes,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

# Tests of single stages link this, to reach what the shared library hides.
internals = static_library(
  'internals',
  files(
    'base/error.c',
    'base/pool.c',
    'base/statistics.c',
    'codec/formats.c',
    'device/device.c',
    'device/frame_memory.c',
    'device/job.c',
    'encode/budget.c',
    'encode/classic_tables.c',
    'encode/cpu/cpu_backend.c',
    'encode/cpu/packets.c',
    'encode/cpu/quantise.c',
    'encode/encoder.c',
    'encode/launch_plan.c',
    'encode/main_header.c',
    'encode/options.c',
    'encode/params.c',
    'encode/plan.c',
    'encode/profiles.c',
    'encode/quantiser.c',
    'encode/route.c',
    'encode/settings.c',
    'encode/stage_arrays.c',
    'encode/stage_blocks.c',
    'encode/stages.c',
    'encode/tile_geometry.c',
    'encode/vlc_tables.c',
  ),
  cuda_sources,
  c_args: fuzz_args,
  include_directories: common_includes,
  link_whole: row_loops,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
)

library = shared_library(
  'cudahtj2k',
  link_whole: internals,
  dependencies: library_dependencies,
  version: meson.project_version(),
  install: true,
)

public_headers = files('include/htj2k.h', 'include/htj2k_stages.h')
htj2k = declare_dependency(include_directories: public_includes, link_with: library)
meson.override_dependency('cudahtj2k', htj2k)
install_headers(public_headers, subdir: 'cudahtj2k')

# Outside the system's own folders, a program needs to be told where the library is.
system_prefix = get_option('prefix') in ['/usr', '/usr/local']
import('pkgconfig').generate(
  name: 'cudahtj2k',
  description: 'High-Throughput and classic JPEG 2000 encoder for CUDA GPUs and CPUs',
  subdirs: 'cudahtj2k',
  libraries: ['-L${libdir}', '-lcudahtj2k', system_prefix ? [] : '-Wl,-rpath,${libdir}'],
)
