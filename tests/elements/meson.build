# tests/meson.build explains the words.
element_programs = {
  'broadcast_level': ['cpu'],
  'conflicts': ['cpu'],
  'converting': ['cpu'],
  'decoder_choice': ['cpu', 'tests/links/parser_inputs.c', 'tests/links/samples.c'],
  'decoder_fields': ['cpu', 'cuda', 'tests/elements/decoder_rig.c'],
  'decoder_frames': ['cpu', 'cuda', 'threads-cpu', 'tests/elements/decoder_rig.c'],
  'decoder_gpu': ['cuda', 'gst-cuda', 'tests/elements/decoder_rig.c'],
  'decoder_life': ['cpu', 'cuda', 'threads', 'not-gst-1.28-cuda', 'tests/elements/decoder_rig.c'],
  'element_classic': ['cpu', 'cuda'],
  'element_cuda': ['cuda', 'gst-cuda'],
  'element_frames': ['cpu', 'cuda'],
  'element_modes': ['cpu', 'cuda', 'clang'],
  'element_rate': ['cpu', 'cuda'],
  'file_colour': ['cpu'],
  'gl_textures': ['cuda', 'gst-cuda', 'gst-gl'],
  'harness_kinds': ['cpu'],
  'life_cycle': ['cpu', 'cuda', 'threads', 'not-gst-1.28-cuda'],
  'pipelines': ['cpu', 'cuda'],
  'presets': ['cpu'],
  'property_trial': ['cpu', 'threads'],
  'recording_guard': ['cpu'],
  'recovery': ['cuda', 'gst-cuda', 'threads'],
  'stopping': ['cpu', 'cuda', 'threads'],
}

folders += {'elements': {'programs': element_programs, 'words': ['gst-1.28']}}
