# tests/meson.build explains the words.
install_programs = {
  'examples': ['cpu', 'cuda', 'examples'],
}

folders += {'install': {'programs': install_programs}}

# These make builds of their own, so tests/run asks for them only once.
test('installing', find_program('installing'), protocol: 'tap', suite: 'once', timeout: 600, priority: 1)

if host_machine.cpu_family() == 'x86_64'
  test('aarch64', find_program('aarch64'), args: [shared_args, library_sources, syntax_sources, row_loop_sources], protocol: 'tap', suite: 'cross', timeout: 600, priority: 1)
endif

test('layer-faults', find_program('layer_faults'), protocol: 'tap', suite: 'once', timeout: 120)
