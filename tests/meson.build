support_sources = files(
  'support/encode.c',
  'support/ffmpeg.c',
  'support/image.c',
  'support/openjpeg.c',
  'support/pictures.c',
)
support_args = []
support_dependencies = [htj2k, gst_video, gst_check, openjpeg, dependency('gio-2.0'), library_dependencies]

# Older releases decode small pictures and edge tiles wrongly.
openjph = dependency('openjph', version: '>= 0.31', required: false, include_type: 'system')
if openjph.found()
  support_sources += files('support/openjph.cpp')
  support_args += '-DHAVE_OPENJPH'
  support_dependencies += openjph
endif
if have_cuda
  support_sources += files('support/cuda_calls.c')
endif

support = declare_dependency(
  link_with: static_library('support', support_sources, c_args: support_args, cpp_args: support_args, dependencies: support_dependencies),
  compile_args: support_args,
  include_directories: 'support',
  dependencies: support_dependencies,
)

test_env = environment()
test_env.set('GST_PLUGIN_PATH', meson.project_build_root() / 'gst')
test_env.set('GST_REGISTRY', meson.current_build_dir() / 'registry.bin')
test_env.set('GST_REGISTRY_FORK', 'no')

programs = ['round_trips']
emulated_drivers = []
if have_cuda and host_machine.cpu_family() == 'x86_64'
  subdir('emulator')
  test_env.prepend('LD_LIBRARY_PATH', emulator_dir)
  programs += ['cuda_bytes', 'cuda_memory']
endif

foreach name : programs
  program = executable(name, name + '.c', dependencies: support)
  test(name, program, env: test_env, protocol: 'tap', timeout: 600, depends: emulated_drivers)
endforeach

subdir('bench')
