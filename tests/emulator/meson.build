emulator = shared_library(
  'cuda',
  files(
    'decode_module.cpp',
    'driver.cpp',
    'encode_module.cpp',
    'gstreamer_names.c',
    'memory.cpp',
    'probe_module.cpp',
    'streams.cpp',
    'warp.cpp',
  ),
  include_directories: common_includes,
  # Kernels reinterpret memory freely, and hold nvcc's pragmas. Fibers do not mix with shadow stacks,
  # the processor's or TSan's.
  cpp_args: ['-fno-strict-aliasing', '-Wno-unknown-pragmas', '-fcf-protection=none', '-fno-sanitize=thread'],
  dependencies: [cuda_headers, dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  soversion: 1,
)
emulated_drivers = [
  emulator,
  shared_library('nvcuvid', 'gstreamer_names.c', link_with: emulator, soversion: 1),
]
emulator_dir = meson.current_build_dir()
