project(
  'gst-cudahtj2k',
  'c',
  version: '1.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'warning_level=2', 'c_std=c11', 'cpp_std=c++17'],
)

fs = import('fs')
cc = meson.get_compiler('c')

if host_machine.endian() != 'little'
  error('gst-cudahtj2k works only on little-endian processors')
endif

# -ffp-contract=off keeps float results, and so the bytes, the same on every processor.
# -fno-trapping-math changes no result, and lets loops that choose between floats vectorise.
shared_args = ['-D_GNU_SOURCE', '-ffp-contract=off', '-fno-trapping-math', '-Wshadow', '-Wvla', '-Wno-unused-parameter']

# Meson's default build type is unoptimised, and a subproject inherits it. That would make the codec
# fifteen times slower in a program whose author never asked for it.
if meson.is_subproject() and get_option('always_optimize') and get_option('optimization') == '0'
  shared_args += '-O3'
endif

assertions = get_option('assertions').enabled()
if get_option('assertions').auto()
  assertions = get_option('debug') or get_option('tests').enabled()
endif
if not assertions
  shared_args += '-DNDEBUG'
endif

add_project_arguments(shared_args, '-Wmissing-prototypes', '-Wstrict-prototypes', language: 'c')

# Every include path starts at the top of the tree.
root_includes = include_directories('.')

if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

gst_version = '>= 1.22'
gstreamer = get_option('gstreamer')
gst_video = dependency('gstreamer-video-1.0', version: gst_version, required: gstreamer, include_type: 'system')
gst_audio = dependency('gstreamer-audio-1.0', version: gst_version, required: gstreamer, include_type: 'system')
gst_rtp = dependency('gstreamer-rtp-1.0', version: gst_version, required: gstreamer, include_type: 'system')
have_gstreamer = gst_video.found() and gst_audio.found() and gst_rtp.found()

command_option = get_option('command').disable_auto_if(meson.is_subproject())
glib = dependency('glib-2.0', required: command_option, include_type: 'system')

tests = get_option('tests').disable_auto_if(meson.is_subproject())
tests = tests.require(have_gstreamer, error_message: 'the tests need GStreamer')
gst_check = dependency('gstreamer-check-1.0', required: tests, include_type: 'system')
openjpeg = dependency('libopenjp2', version: '>= 2.5', required: tests, include_type: 'system')
have_tests = gst_check.found() and openjpeg.found() and add_languages('cpp', native: false, required: tests)
if have_tests
  add_project_arguments(shared_args, language: 'cpp')
endif

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = nvcc.found()
cuda_sources = []
cuda_headers = declare_dependency()
if have_cuda
  add_project_arguments('-DHAVE_CUDA', language: 'c')
  subdir('cuda')
endif

summary({'CUDA back end': have_cuda, 'GStreamer plugin': have_gstreamer, 'Command': glib.found(), 'Assertions': assertions}, bool_yn: true)

subdir('common')
if have_gstreamer
  subdir('gst')
endif
command_program = []
if glib.found()
  subdir('tools')
endif
if have_tests
  subdir('examples')
  subdir('tests')
endif
