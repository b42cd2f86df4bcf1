support_sources = files(
  'support/encode.c',
  'support/ffmpeg.c',
  'support/grok.c',
  'support/h264_clip.c',
  'support/image.c',
  'support/openjpeg.c',
  'support/pictures.c',
  'support/rig.c',
  'support/show.c',
  'support/test_backend.c',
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

# Linked whole, so that the plugin's and GStreamer's calls to GLib reach it too.
glib_for_tsan = static_library('glib_for_tsan', 'support/glib_for_tsan.c', dependencies: gst_video)
under_tsan = get_option('b_sanitize') == 'thread'

support = declare_dependency(
  link_whole: under_tsan ? glib_for_tsan : [],
  link_with: static_library('support', support_sources, c_args: support_args, cpp_args: support_args, include_directories: root_includes, dependencies: support_dependencies),
  compile_args: support_args,
  include_directories: root_includes,
  dependencies: support_dependencies,
)

test_env = {
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'GST_REGISTRY_FORK': 'no',
}
emulated = have_cuda and host_machine.cpu_family() == 'x86_64'
emulated_drivers = []
if emulated
  subdir('emulator')
  # GStreamer 1.28 tries NVRTC as it loads, which crashes on the emulator: name a library without it.
  test_env += {'LD_LIBRARY_PATH': emulator_dir, 'GST_CUDA_NVRTC_LIBNAME': 'libm.so.6'}
endif

# Each program, and the back ends that it runs on. Here CUDA is the emulator; see gpu-check.
programs = {
  'api': ['cpu', 'cuda'],
  'batches': ['cpu', 'cuda'],
  'bounds': ['cpu', 'cuda'],
  'classic': ['cpu', 'cuda'],
  'code_streams': ['cpu'],
  'cuda_bytes': ['cuda'],
  'cuda_memory': ['cuda'],
  'cuda_routes': ['cuda'],
  'element_frames': ['cpu', 'cuda'],
  'element_modes': ['cpu', 'cuda'],
  'element_rate': ['cpu', 'cuda'],
  'examples': ['cpu', 'cuda'],
  'failures': ['cpu', 'cuda'],
  'known_faults': ['cpu', 'cuda'],
  'life_cycle': ['cpu', 'cuda'],
  'pipelines': ['cpu', 'cuda'],
  'quality': ['cpu'],
  'rate': ['cpu', 'cuda'],
  'round_trips': ['cpu'],
  'stage_api': ['cpu', 'cuda'],
  'stages': ['cpu'],
  'stated_limits': ['cpu'],
}
if gst_cuda.found()
  programs += {'element_cuda': ['cuda'], 'recovery': ['cuda']}
endif
# What tests/run runs again in its other builds. The one for fuzzing is also the one without CUDA.
other_suites = {
  'element': ['classic-cpu', 'element_cuda', 'element_frames', 'element_modes', 'element_rate', 'life_cycle-cpu', 'pipelines', 'recovery'],
  'threads': ['cuda_routes', 'known_faults-cpu', 'life_cycle', 'recovery'],
  'fuzz': ['element_modes', 'api'],
}
foreach name, backends : programs
  foreach folder : ['library', 'elements', 'install']
    if fs.exists(folder / name + '.c')
      source = folder / name + '.c'
    endif
  endforeach
  if name.startswith('stage')
    sources = files(source, 'library/reference/block_coder.c', 'library/reference/transforms.c')
    program = executable(name, sources, dependencies: support, link_with: internals, include_directories: common_includes)
  elif name in ['element_cuda', 'recovery']
    program = executable(name, source, c_args: gst_features, dependencies: [support, gst_cuda])
  elif have_cuda or 'cpu' in backends
    program = executable(name, source, dependencies: support)
  endif
  foreach backend : backends
    title = name + '-' + backend
    suites = ['all']
    foreach suite, titles : other_suites
      if name in titles or title in titles
        suites += suite
      endif
    endforeach
    if backend == 'cuda' and not emulated
      if get_option('cuda').allowed()
        skip = '1..0 # SKIP @0@ needs nvcc and x86-64'.format(title)
        test(title, find_program('echo'), args: skip, protocol: 'tap', suite: suites)
      endif
      continue
    endif
    test(
      title,
      program,
      env: test_env + {'HTJ2K_TEST_BACKEND': backend},
      protocol: 'tap',
      suite: suites,
      timeout: 600,
      priority: name in ['quality', 'rate', 'round_trips'] ? 1 : 0, # the longest go first
      depends: [plugin, emulated_drivers, name == 'examples' ? examples : []],
    )
  endforeach
endforeach

subdir('release')

# These two make builds of their own, so tests/run asks for them only once.
test('installing', find_program('install/installing'), protocol: 'tap', suite: 'once', timeout: 600, priority: 1)

if host_machine.cpu_family() == 'x86_64'
  test('aarch64', find_program('install/aarch64'), args: [digests, shared_args], protocol: 'tap', suite: 'once', timeout: 600, priority: 1)
endif

# Each fuzz target's sources, and the number of runs that make its few seconds in tests/run.
fuzzers = {}
subdir('links')
subdir('fuzz')
subdir('bench')
