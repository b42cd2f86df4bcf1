library_sources += files(
  'budget.c',
  'classic_tables.c',
  'encoder.c',
  'launch_plan.c',
  'main_header.c',
  'options.c',
  'params.c',
  'plan.c',
  'profiles.c',
  'quantiser.c',
  'resolve.c',
  'route.c',
  'run.c',
  'settings.c',
  'stage_arrays.c',
  'stage_blocks.c',
  'stages.c',
  'statistics.c',
  'submit.c',
  'vlc_tables.c',
)

subdir('cpu')
