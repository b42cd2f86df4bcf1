public_includes = include_directories('include')
common_includes = [root_includes, public_includes]
library_dependencies = [
  dependency('threads'),
  dependency('dl'),
  cc.find_library('m'),
  cuda_headers,
]

# Each folder adds to these lists. The plugin has its own copy of the syntax sources, so none of them
# may define a public function. The row loops are compiled once for each instruction set.
library_sources = []
syntax_sources = []
row_loop_sources = []
subdir('base')
subdir('codec')
subdir('syntax')
subdir('device')
subdir('encode')
subdir('decode')
subdir('transcode')
subdir('library')

syntax_library = static_library(
  'syntax',
  syntax_sources,
  include_directories: common_includes,
  gnu_symbol_visibility: 'hidden',
)
syntax = declare_dependency(link_with: syntax_library, include_directories: common_includes)

# Tracing every comparison in the codec's loops would leave a fuzzer few runs, and guide it no better.
fuzz_args = get_option('fuzzers') ? ['-fno-sanitize-coverage=trace-cmp'] : []

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi', '-mbmi2', '-mfma']
  avx512 = ['-mavx512f', '-mavx512bw', '-mavx512cd', '-mavx512dq', '-mavx512vl', '-mtune=icelake-server', '-mprefer-vector-width=512']
  instruction_sets += {'avx2': avx2, 'avx512': avx2 + avx512}
endif
row_loops = []
foreach name, flags : instruction_sets
  row_loops += static_library(
    'cpu_' + name,
    row_loop_sources,
    c_args: ['-DCPU_ISA=' + name, flags, fuzz_args],
    include_directories: common_includes,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

# Tests of single stages link this, to reach what the shared library hides.
internals = static_library(
  'internals',
  library_sources,
  cuda_sources,
  c_args: fuzz_args,
  include_directories: common_includes,
  link_whole: [syntax_library, row_loops],
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
)

library = shared_library(
  'cudahtj2k',
  link_whole: internals,
  include_directories: public_includes,
  dependencies: library_dependencies,
  # Nothing released is ever removed, so this does not follow the project's version.
  version: '1.0.0',
  install: true,
)

public_headers = files('include/htj2k.h', 'include/htj2k_decoder.h', 'include/htj2k_stages.h', 'include/htj2k_transcode.h')
htj2k = declare_dependency(include_directories: public_includes, link_with: library)
meson.override_dependency('cudahtj2k', htj2k)
install_headers(public_headers, subdir: 'cudahtj2k')

# Outside the system's own folders, a program needs to be told where the library is.
system_prefix = get_option('prefix') in ['/usr', '/usr/local']
import('pkgconfig').generate(
  library,
  name: 'cudahtj2k',
  description: 'High-Throughput and classic JPEG 2000 codec for CUDA GPUs and CPUs',
  subdirs: 'cudahtj2k',
  libraries: system_prefix ? [] : '-Wl,-rpath,${libdir}',
)
subdir('cmake')
