plugin_dependencies = [htj2k, syntax, gst_video, gst_audio, gst_rtp, cc.find_library('m')]
gst_features = []

# Without these the element still encodes on the GPU, but only from system memory.
gst_gl = dependency('gstreamer-gl-1.0', required: false, include_type: 'system')
gst_cuda = dependency(have_cuda ? 'gstreamer-cuda-1.0' : '', required: false, include_type: 'system')
if gst_cuda.found()
  gst_features += ['-DHAVE_GST_CUDA', '-DGST_USE_UNSTABLE_API']
  plugin_dependencies += [gst_cuda, cuda_headers]
endif
if gst_gl.found()
  gst_features += '-DHAVE_GST_GL'
  plugin_dependencies += gst_gl
endif

plugin_sources = files('plugin.c')
subdir('shared')
subdir('memory')
subdir('enc')
subdir('dec')
subdir('parse')
subdir('rtp')
subdir('ts')
subdir('mxf')

plugin = shared_module(
  'gstcudahtj2k',
  plugin_sources,
  c_args: [
    gst_features,
    assertions ? [] : '-DG_DISABLE_ASSERT',
    '-DPACKAGE="@0@"'.format(meson.project_name()),
    '-DVERSION="@0@"'.format(meson.project_version()),
  ],
  include_directories: root_includes,
  dependencies: plugin_dependencies,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: get_option('prefix') == '/usr' ? '' : '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
summary({'CUDAMemory': gst_cuda.found(), 'GLMemory': gst_gl.found()}, bool_yn: true)
