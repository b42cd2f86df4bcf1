subdir('runtime')
subdir('encode')

toolkit = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_header_args = []
foreach dir : [toolkit / 'include', toolkit / 'targets' / host_machine.cpu_family() + '-linux/include']
  if fs.exists(dir / 'cuda.h') and dir != '/usr/include'
    cuda_header_args = ['-isystem', dir]
  endif
endforeach
cuda_headers = declare_dependency(compile_args: cuda_header_args)

# Machine code for each architecture that this nvcc knows, and PTX of the newest for later GPUs.
known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
architectures = []
newest = ''
foreach number : get_option('gpu_architectures')
  if 'sm_' + number in known
    architectures += '-gencode=arch=compute_@0@,code=sm_@0@'.format(number)
    newest = number
  endif
endforeach
kernels = 'encode/kernels/kernels.cu'
if get_option('gpu_architectures').length() == 0
  # The emulator compiles the kernels itself, so a build that is only for it can skip nvcc's work.
  kernels = configure_file(output: 'no_kernels.cu', command: ['true'], capture: true)
elif newest == ''
  error('nvcc knows none of the gpu_architectures')
else
  architectures += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)
endif

# --fmad=false rounds each float operation as the CPU does, which keeps their bytes equal.
# Assertions in code that kernels share are checked by the CPU and the emulator, never on a GPU.
fatbin = custom_target(
  input: kernels,
  output: 'kernels.fatbin',
  depfile: 'kernels.d',
  command: [
    nvcc, '-fatbin', '-std=c++17', '--fmad=false', '-lineinfo', '-Xfatbin=-compress-all',
    '--threads=0', '-DNDEBUG',
    architectures, get_option('werror') ? ['-Werror=all-warnings'] : [],
    '-I', meson.project_source_root(),
    '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
  ],
)
bin2c = find_program('bin2c', dirs: toolkit / 'bin')
cuda_sources += custom_target(
  input: fatbin,
  output: 'kernels_fatbin.c',
  capture: true,
  command: [bin2c, '--const', '--type', 'longlong', '--name', 'kernels_fatbin', '@INPUT@'],
)
