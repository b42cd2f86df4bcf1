bench_sources = files('frames.c', 'machine.c', 'main.c', 'ours.c', 'rtp.c', 'st2110.c', 'transport_stream.c')
decode_bench_sources = files('decode_main.c', 'decode_openjpeg.c', 'decode_ours.c', 'frames.c', 'machine.c')
bench_dependencies = [support, gst_app]
if openjph.found()
  bench_sources += files('openjph.c')
  decode_bench_sources += files('decode_openjph.c')
  executable('curves', 'curves.c', dependencies: support)
endif

executable('generations', 'generations.c', dependencies: support)
executable('mxf_demuxing', 'mxf_demuxing.c', dependencies: [support, gst_app])
executable('mxf_writing', 'mxf_writing.c', dependencies: [support, gst_app])
executable('soak', 'soak.c', dependencies: support)

if have_cuda
  bench_sources += files('chain.c', 'content.c', 'pipelines.c', 'small.c')
  decode_bench_sources += files('chain.c', 'decode_pipelines.c')
endif

nvjpeg2k_dir = get_option('nvjpeg2k_dir')
if have_cuda and nvjpeg2k_dir != ''
  bench_sources += files('nvjpeg2000.c')
  decode_bench_sources += files('decode_nvjpeg2000.c')
  bench_dependencies += declare_dependency(
    compile_args: ['-DHAVE_NVJPEG2K', '-isystem', nvjpeg2k_dir / 'include'],
    link_args: [nvjpeg2k_dir / 'lib/libnvjpeg2k.so.0', '-Wl,-rpath,' + nvjpeg2k_dir / 'lib'],
  )
endif

executable('bench', bench_sources, dependencies: bench_dependencies)
executable('decode_bench', decode_bench_sources, dependencies: bench_dependencies)
