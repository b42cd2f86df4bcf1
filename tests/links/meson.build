# The parser, RTP, and the recipes of the manual. tests/meson.build explains the words.
link_programs = {
  'contribution': ['cpu', 'once', 'examples'],
  'depayloader': ['cpu'],
  'depayloader_paths': ['cpu'],
  'imf_sink': ['cpu', 'tests/links/file_rig.c'],
  'monitoring': ['cpu', 'threads'],
  'movie_files': ['cpu', 'tests/links/file_rig.c'],
  'mxf_demuxer': ['cpu', 'tests/links/file_rig.c', 'tests/links/mxf_reading.c'],
  'mxf_muxer': ['cpu', 'tests/links/file_rig.c'],
  'offered_memory': ['cpu'],
  'parser': ['cpu'],
  'parser_damage': ['cpu', 'tests/links/parser_inputs.c'],
  'parser_labels': ['cpu', 'tests/links/parser_inputs.c'],
  'parser_times': ['cpu', 'tests/links/parser_inputs.c'],
  'payloader': ['cpu'],
  'payloader_signal': ['cpu', 'threads'],
  'recipes': ['cpu', 'once'],
  'st2110': ['cpu'],
  'ts_demuxer': ['cpu', 'tests/links/ts_rig.c'],
  'ts_muxer': ['cpu', 'tests/links/ts_rig.c'],
  'ts_muxer_sound': ['cpu', 'tests/links/ts_rig.c'],
  'ts_peers': ['cpu', 'tests/links/ts_rig.c'],
}

link_sources = files('samples.c')
link_support = declare_dependency(
  link_with: static_library('link_support', link_sources, 'wire.c', dependencies: [support, gst_rtp]),
  compile_args: [
    '-DMANUAL="@0@"'.format(meson.project_source_root() / 'docs/broadcast.md'),
    '-DFILES_MANUAL="@0@"'.format(meson.project_source_root() / 'docs/files.md'),
    '-DPROGRAM="@0@"'.format(contribution.full_path()),
  ],
  dependencies: [gst_rtp, dependency('gstreamer-sdp-1.0', include_type: 'system')],
)
folders += {'links': {'programs': link_programs, 'dependency': link_support, 'words': ['gst-1.28']}}

foreach name, runs : {'parser': 700, 'payloader': 1500, 'depayloader': 400}
  fuzzers += {name: {'sources': link_sources + files('fuzz.c', 'fuzz_@0@.c'.format(name)), 'runs': runs}}
endforeach
fuzzers += {'ts_demuxer': {'sources': link_sources + files('fuzz.c', 'fuzz_ts_demuxer.c', 'ts_rig.c'), 'runs': 500}}
fuzzers += {'mxf_demuxer': {'sources': link_sources + files('fuzz.c', 'fuzz_mxf_demuxer.c', 'mxf_reading.c'), 'runs': 400}}
