# The parser, RTP, and the recipes of docs/broadcast.md.
link_sources = files('samples.c', 'stand.c')
link_support = static_library('link_support', link_sources, dependencies: support)

link_programs = {
  'depayloader': ['all', 'element'],
  'parser': ['all', 'element'],
  'payloader': ['all', 'element'],
}
foreach name, suites : link_programs
  test(
    'link-' + name,
    executable(name, name + '.c', dependencies: support, link_with: link_support),
    env: test_env,
    protocol: 'tap',
    suite: suites,
    timeout: 600,
    depends: [plugin, examples],
  )
endforeach

foreach name, runs : {'parser': 700, 'payloader': 1500, 'depayloader': 400}
  fuzzers += {name: {'sources': link_sources + files('fuzz.c', 'fuzz_@0@.c'.format(name)), 'runs': runs}}
endforeach
