# tests/meson.build explains the words.
install_programs = {
  'examples': ['cpu', 'cuda', 'examples'],
}

folders += {'install': {'programs': install_programs}}

# These make builds of their own, which take nearly as long as all other tests together.
test('installing', find_program('installing'), protocol: 'tap', suite: 'install', timeout: 600, priority: 1)
test('packages', find_program('packages'), protocol: 'tap', suite: 'install', timeout: 600, priority: 1)

if host_machine.cpu_family() == 'x86_64'
  test('aarch64', find_program('aarch64'), args: [shared_args, library_sources, syntax_sources, row_loop_sources], protocol: 'tap', suite: 'cross', timeout: 600, priority: 1)
endif

test('layers', find_program('../layers'), protocol: 'tap', suite: 'once', timeout: 120)
test('layer-faults', find_program('layer_faults'), protocol: 'tap', suite: 'once', timeout: 120)

# The programs at the top of the library's pages are built from the pages themselves.
page_programs = []
foreach page : ['library', 'library-decoder']
  page_source = custom_target(
    input: meson.project_source_root() / 'docs' / page + '.md',
    output: page + '-page.c',
    command: ['sed', '-n', '/^```c$/,/^```$/{/^```/!p}', '@INPUT@'],
    capture: true,
  )
  page_programs += executable(page + '-page', page_source, dependencies: htj2k)
endforeach
test(
  'manual',
  executable('manual', 'manual.c', dependencies: support),
  args: [meson.project_source_root(), page_programs],
  env: test_env,
  protocol: 'tap',
  suite: 'once',
  depends: emulated_drivers,
)
