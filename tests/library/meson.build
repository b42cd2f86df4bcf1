# tests/meson.build explains the words.
library_programs = {
  'api': ['cpu', 'cuda', 'clang'],
  'batches': ['cpu', 'cuda'],
  'bounds': ['cpu', 'cuda'],
  'classic': ['cpu', 'cuda'],
  'code_streams': ['cpu', 'real-gpu'],
  'cuda_bytes': ['cuda'],
  'cuda_memory': ['cuda'],
  'cuda_routes': ['cuda', 'threads'],
  'failures': ['cpu', 'cuda'],
  'known_faults': ['cpu', 'cuda', 'threads-cpu'],
  'quality': ['cpu', 'long'],
  'rate': ['cpu', 'cuda', 'long'],
  'round_trips': ['cpu', 'long'],
  'stage_api': ['cpu', 'cuda', 'internals'],
  'stages': ['cpu', 'internals'],
  'stated_limits': ['cpu'],
}

reference = static_library('reference', 'reference/block_coder.c', 'reference/transforms.c', dependencies: support, include_directories: common_includes)
folders += {'library': {'programs': library_programs, 'dependency': declare_dependency(link_with: reference)}}
