plugin_sources = files(
  'enc/active_encoder.c',
  'enc/caps.c',
  'enc/enc.c',
  'enc/events.c',
  'enc/negotiation.c',
  'enc/prefix.c',
  'enc/recovery.c',
  'enc/streaming.c',
  'memory/device_object.c',
  'memory/mapped_input.c',
  'memory/outputs.c',
  'plugin.c',
  'shared/presets.c',
  'shared/properties.c',
  'shared/stats.c',
)
plugin_sources += files(
  '../common/syntax/scan.c',
  'parse/cadence.c',
  'parse/parse.c',
  'parse/sink_caps.c',
  'parse/wrapper.c',
  'rtp/assembly.c',
  'rtp/cutter.c',
  'rtp/depay.c',
  'rtp/packets.c',
  'rtp/pay.c',
  'rtp/payload_header.c',
  'rtp/precincts.c',
  'rtp/signalling.c',
  'shared/describe.c',
  'shared/element_helpers.c',
)
gst_rtp = dependency('gstreamer-rtp-1.0', version: gst_version, include_type: 'system')
plugin_dependencies = [htj2k, gst_video, gst_rtp]
gst_features = []

# Without these the element still encodes on the GPU, but only from system memory.
gst_gl = dependency('gstreamer-gl-1.0', required: false, include_type: 'system')
gst_cuda = dependency(have_cuda ? 'gstreamer-cuda-1.0' : '', required: false, include_type: 'system')
if gst_cuda.found()
  gst_features += ['-DHAVE_GST_CUDA', '-DGST_USE_UNSTABLE_API']
  plugin_sources += files('memory/cuda_memory.c')
  plugin_dependencies += [gst_cuda, cuda_headers]
else
  plugin_sources += files('memory/cuda_memory_absent.c')
endif
if gst_gl.found()
  gst_features += '-DHAVE_GST_GL'
endif
if gst_gl.found() and gst_cuda.found()
  plugin_sources += files('memory/gl_memory.c')
  plugin_dependencies += gst_gl
endif

plugin = shared_module(
  'gstcudahtj2k',
  plugin_sources,
  c_args: [
    gst_features,
    '-DPACKAGE="@0@"'.format(meson.project_name()),
    '-DVERSION="@0@"'.format(meson.project_version()),
  ],
  include_directories: root_includes,
  dependencies: plugin_dependencies,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
summary({'CUDA back end': have_cuda, 'CUDAMemory': gst_cuda.found(), 'GLMemory': gst_gl.found()}, bool_yn: true)
