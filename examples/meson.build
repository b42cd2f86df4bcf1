# Built with the tests, which run them.
gst_app = dependency('gstreamer-app-1.0', include_type: 'system')
contribution = executable(
  'contribution',
  files('contribution.c', 'contribution_routes.c', 'contribution_signal.c'),
  include_directories: root_includes,
  dependencies: [gst_app, gst_video, dependency('gio-2.0')],
)
examples = [
  contribution,
  executable('encode', 'encode.c', dependencies: htj2k),
  executable('transcode', 'transcode.c', dependencies: htj2k),
  executable('live_rate', 'live_rate.c', dependencies: gst_app),
  fs.copyfile('live_rate.py'),
]
if have_cuda
  # The toolkit's stub stands in for the driver while linking.
  driver = cc.find_library('cuda', dirs: [toolkit / 'lib64/stubs', toolkit / 'lib/stubs'], required: false)
  if driver.found()
    examples += executable('decode_batch', 'decode_batch.c', dependencies: [htj2k, cuda_headers, driver])
    examples += executable('device_batch', 'device_batch.c', dependencies: [htj2k, cuda_headers, driver])
  endif
endif
