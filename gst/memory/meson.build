plugin_sources += files(
  'device_object.c',
  'device_slot.c',
  'frame_pool.c',
  'mapped_frame.c',
  'outputs.c',
)

if gst_cuda.found()
  plugin_sources += files('cuda_memory.c')
else
  plugin_sources += files('cuda_memory_absent.c')
endif
if gst_cuda.found() and gst_gl.found()
  plugin_sources += files('gl_memory.c')
else
  plugin_sources += files('gl_memory_absent.c')
endif
if gst_gl.found()
  plugin_sources += files('gl_pool.c')
else
  plugin_sources += files('gl_pool_absent.c')
endif
