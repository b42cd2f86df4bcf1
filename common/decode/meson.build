library_sources += files(
  'channels.c',
  'components.c',
  'cpu/cpu_decoder.c',
  'decode_options.c',
  'decode_plan.c',
  'decode_statistics.c',
  'decoder.c',
  'pass_table_builder.c',
  'plan_cache.c',
  'probe.c',
  'quad_table_builder.c',
  'script.c',
  'script_blocks.c',
  'script_mapping.c',
  'script_outputs.c',
  'script_passes.c',
  'script_pictures.c',
  'script_placing.c',
  'script_reading.c',
  'script_steps.c',
  'unwrapping.c',
)

row_loop_sources += files(
  'cpu/block_passes.c',
  'cpu/ht_block.c',
  'cpu/inverse_wavelet.c',
)
