# The parser, RTP, and the recipes of docs/broadcast.md.
link_sources = files('samples.c', 'stand.c')
link_support = static_library('link_support', link_sources, 'wire.c', dependencies: support)

link_programs = {
  'contribution': ['once'],
  'depayloader': ['all', 'element'],
  'parser': ['all', 'element'],
  'payloader': ['all', 'element'],
  'recipes': ['once'],
}
link_args = [
  '-DMANUAL="@0@"'.format(meson.project_source_root() / 'docs/broadcast.md'),
  '-DPROGRAM="@0@"'.format(contribution.full_path()),
]
gst_sdp = dependency('gstreamer-sdp-1.0', include_type: 'system')
foreach name, suites : link_programs
  test(
    'link-' + name,
    executable(name, name + '.c', c_args: link_args, dependencies: [support, gst_sdp], link_with: link_support),
    env: test_env,
    protocol: 'tap',
    suite: suites,
    timeout: 600,
    depends: [plugin, contribution],
  )
endforeach

foreach name, runs : {'parser': 700, 'payloader': 1500, 'depayloader': 400}
  fuzzers += {name: {'sources': link_sources + files('fuzz.c', 'fuzz_@0@.c'.format(name)), 'runs': runs}}
endforeach
