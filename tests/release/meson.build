# Each .txt file here is what a program printed for the last release. Every line must still hold.
compare = find_program('compare')
digests = executable('digests', 'digests.c', dependencies: htj2k)

lacking = ['^$']
if not gst_cuda.found()
  lacking += 'CUDAMemory'
endif
if not gst_gl.found()
  lacking += 'GLMemory'
endif

pins = {
  'digests': [digests],
  'elements': [executable('elements', 'elements.c', dependencies: gst_video)],
  'interface': [executable('interface', 'interface.c', dependencies: htj2k)],
  'symbols': ['nm', '--dynamic', '--defined-only', '--just-symbols', library],
}
foreach name, command : pins
  test(
    'release-' + name,
    compare,
    args: [files(name + '.txt'), command],
    env: test_env + {'LEFT_OUT': '|'.join(lacking)},
    protocol: 'tap',
    suite: 'once',
    timeout: 120,
    depends: plugin,
  )
endforeach

if emulated
  test(
    'release-digests-cuda',
    compare,
    args: [files('digests.txt'), digests],
    env: test_env + {'HTJ2K_TEST_BACKEND': 'cuda'},
    protocol: 'tap',
    suite: 'once',
    timeout: 300,
    depends: emulated_drivers,
  )
endif
