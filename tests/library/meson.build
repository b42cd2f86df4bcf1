# tests/meson.build explains the words.
library_programs = {
  'api': ['cpu', 'cuda', 'clang'],
  'base': ['cpu', 'internals'],
  'batches': ['cpu', 'cuda'],
  'bounds': ['cpu', 'cuda'],
  'cancelling': ['cpu', 'cuda', 'threads'],
  'boxes': ['cpu', 'internals'],
  'classic': ['cpu', 'cuda'],
  'code_streams': ['cpu', 'real-gpu'],
  'cuda_bytes': ['cuda'],
  'cuda_memory': ['cuda'],
  'cuda_routes': ['cuda', 'threads'],
  'cuda_transfers': ['cuda', 'internals'],
  'cuda_trouble': ['cuda', 'threads'],
  'decode_damage': ['cpu', 'cuda'],
  'decode_files': ['cpu', 'cuda'],
  'decode_guest': ['cpu', 'cuda'],
  'decode_jobs': ['cpu', 'cuda', 'threads'],
  'decode_loops': ['cpu', 'internals'],
  'decode_memory': ['cuda', 'threads'],
  'decode_syntax': ['cpu', 'cuda'],
  'decoding': ['cpu', 'cuda', 'long'],
  'failures': ['cpu', 'cuda'],
  'guest': ['cpu', 'cuda'],
  'known_faults': ['cpu', 'cuda', 'threads-cpu'],
  'profiles': ['cpu'],
  'quality': ['cpu', 'long'],
  'rate': ['cpu', 'cuda', 'long'],
  'round_trips': ['cpu', 'long'],
  'stage_api': ['cpu', 'cuda', 'internals'],
  'stages': ['cpu', 'internals'],
  'stated_limits': ['cpu'],
}

reference = static_library('reference', 'reference/block_coder.c', 'reference/transforms.c', dependencies: support, include_directories: common_includes)
library_support = declare_dependency(link_with: reference, compile_args: '-DPROJECT_VERSION="@0@"'.format(meson.project_version()))
folders += {'library': {'programs': library_programs, 'dependency': library_support}}
