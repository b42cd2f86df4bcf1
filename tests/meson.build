support_sources = files(
  'support/buffers.c',
  'support/decode.c',
  'support/encode.c',
  'support/ffmpeg.c',
  'support/generations.c',
  'support/grok.c',
  'support/h264_clip.c',
  'support/harness.c',
  'support/host_habits.c',
  'support/image.c',
  'support/jpylyzer.c',
  'support/made_passes.c',
  'support/made_stream.c',
  'support/made_wavelets.c',
  'support/openjpeg.c',
  'support/part_2_case.c',
  'support/pass_case.c',
  'support/peer_case.c',
  'support/pictures.c',
  'support/random_case.c',
  'support/regions.c',
  'support/test_backend.c',
  'support/testing.c',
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

# Each folder lists its programs, each with some of these words. The program NAME is built from
# FOLDER/NAME.c into tests/NAME, and runs as the tests NAME-cpu and NAME-cuda.
#
#   cpu, cuda   It runs on this back end. Here CUDA is the emulator; gpu-check uses the real one.
#   real-gpu    Only gpu-check runs it on CUDA.
#   internals   It links the library's objects, to reach what the shared library hides.
#   gst-cuda    It needs gstreamer-cuda.
#   gst-gl      It also needs gstreamer-gl, and the plugin sees the functions that it exports.
#   examples    It runs the programs in examples/.
#   command     It runs the program cudahtj2k.
#   PATH.c      It needs this source too. The path starts at the top of the tree.
#   long        It starts before the others.
#   once        It runs only in the optimised build, and not under ASan.
#   threads     It also runs under TSan.
#   clang       It also runs in the build with clang and without CUDA.
#   gst-1.28    It also runs against GStreamer 1.28.
#
# The last three can name one back end, as in threads-cpu, or leave one out, as in not-threads-cuda.
folders = {}
# Each fuzz target has its sources here, and the number of runs that make its few seconds.
fuzzers = {}
subdir('release')
subdir('library')
subdir('elements')
subdir('links')
subdir('tools')
subdir('install')
subdir('fuzz')
subdir('bench')

gpu_programs = []
foreach folder, listed : folders
  foreach name, own_words : listed['programs']
    words = own_words + listed.get('words', [])
    sources = files(folder / name + '.c')
    dependencies = [support, listed.get('dependency', [])]
    foreach word : words
      if word.endswith('.c')
        sources += files('..' / word)
      endif
    endforeach
    if 'internals' in words
      dependencies += declare_dependency(link_whole: internals, include_directories: common_includes)
    endif
    buildable = have_cuda or 'cpu' in words
    if 'gst-cuda' in words
      dependencies += declare_dependency(compile_args: gst_features, dependencies: gst_cuda)
      buildable = gst_cuda.found()
    endif
    if 'gst-gl' in words
      dependencies += declare_dependency(link_args: '-rdynamic', dependencies: gst_gl)
      buildable = buildable and gst_gl.found()
    endif
    if buildable
      program = executable(name, sources, dependencies: dependencies)
      if 'cuda' in words or 'real-gpu' in words
        gpu_programs += name
      endif
    endif

    foreach backend : ['cpu', 'cuda']
      if backend not in words
        continue
      endif
      title = name + '-' + backend
      suites = ['once']
      if 'once' not in words
        suites = ['all']
        foreach suite : ['threads', 'clang', 'gst-1.28']
          on_backend = suite + '-' + backend
          if (suite in words or on_backend in words) and 'not-' + on_backend not in words
            suites += suite
          endif
        endforeach
      endif
      if buildable and (backend == 'cpu' or emulated)
        test(
          title,
          program,
          env: test_env + {'HTJ2K_TEST_BACKEND': backend},
          protocol: 'tap',
          suite: suites,
          timeout: 600,
          priority: 'long' in words ? 1 : 0,
          depends: [plugin, emulated_drivers, 'examples' in words ? examples : [], 'command' in words ? command_program : []],
        )
      elif get_option('cuda').allowed()
        needs = emulated ? 'gstreamer-cuda' : 'nvcc and x86-64'
        test(title, find_program('support/lacking'), args: [title, needs], protocol: 'tap', suite: suites)
      endif
    endforeach
  endforeach
endforeach

# gpu-check reads this list, since its host may have no Meson.
configure_file(output: 'gpu-programs', command: ['echo', gpu_programs], capture: true)
