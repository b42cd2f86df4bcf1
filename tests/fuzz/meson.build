# libFuzzer targets. A build without libFuzzer only compiles them, for the warnings and the linter.
fuzzers += {
  'options': {'sources': files('options.c'), 'runs': 1000},
  'api': {'sources': files('api.c'), 'runs': 1000},
  'decode_blocks': {'sources': files('decode_blocks.c'), 'runs': 1000},
  'decode_headers': {'sources': files('decode_headers.c'), 'runs': 2000},
}
foreach name, fuzzer : fuzzers
  if not get_option('fuzzers')
    static_library('fuzz_' + name, fuzzer['sources'], dependencies: support)
    continue
  endif
  program = executable('fuzz_' + name, fuzzer['sources'], dependencies: support, link_args: '-fsanitize=fuzzer')
  test(
    'fuzz-' + name,
    find_program('seeded'),
    args: [program, fuzzer['runs'].to_string()],
    env: test_env,
    protocol: 'tap',
    suite: 'fuzz',
    timeout: 300,
    depends: plugin,
  )
endforeach
