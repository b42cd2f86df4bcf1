plugin_sources += files(
  'device_object.c',
  'mapped_input.c',
  'outputs.c',
)

if gst_cuda.found()
  plugin_sources += files('cuda_memory.c')
else
  plugin_sources += files('cuda_memory_absent.c')
endif
if gst_cuda.found() and gst_gl.found()
  plugin_sources += files('gl_memory.c')
endif
