# Each module of kernels, NAME, becomes the array NAME_fatbin in the library.
cuda_modules = {}
subdir('runtime')
subdir('encode')
subdir('decode')

toolkit = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_header_args = []
foreach dir : [toolkit / 'include', toolkit / 'targets' / host_machine.cpu_family() + '-linux/include']
  if fs.exists(dir / 'cuda.h') and dir != '/usr/include'
    cuda_header_args = ['-isystem', dir]
  endif
endforeach
cuda_headers = declare_dependency(compile_args: cuda_header_args)

# There is machine code for each architecture that this nvcc knows. For any other GPU the driver
# compiles the newest PTX that fits it, so there is PTX of the oldest architecture and of the newest.
known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
numbers = []
architectures = []
foreach number : get_option('gpu_architectures')
  if 'sm_' + number in known
    numbers += number
    architectures += '-gencode=arch=compute_@0@,code=sm_@0@'.format(number)
  endif
endforeach
foreach number : numbers
  if number in [numbers[0], numbers[-1]]
    architectures += '-gencode=arch=compute_@0@,code=compute_@0@'.format(number)
  endif
endforeach

# The emulator compiles the kernels itself, so a build that is only for it can skip nvcc's work.
only_emulated = get_option('gpu_architectures').length() == 0
if only_emulated
  no_kernels = configure_file(output: 'no_kernels.cu', command: ['true'], capture: true)
elif numbers.length() == 0
  error('nvcc knows none of the gpu_architectures')
endif

# --fmad=false rounds each float operation as the CPU does, which keeps their bytes equal.
# Assertions in code that kernels share are checked by the CPU and the emulator, never on a GPU.
bin2c = find_program('bin2c', dirs: toolkit / 'bin')
fatbins = []
foreach name, source : cuda_modules
  fatbin = custom_target(
    input: only_emulated ? no_kernels : source,
    output: name + '.fatbin',
    depfile: name + '.d',
    command: [
      nvcc, '-fatbin', '-std=c++17', '--fmad=false', '-lineinfo', '-Xfatbin=-compress-all',
      '--threads=0', '-DNDEBUG',
      architectures, get_option('werror') ? ['-Werror=all-warnings'] : [],
      '-I', meson.project_source_root(),
      '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
  fatbins += fatbin
  cuda_sources += custom_target(
    input: fatbin,
    output: name + '_fatbin.c',
    capture: true,
    command: [bin2c, '--const', '--type', 'longlong', '--name', name + '_fatbin', '@INPUT@'],
  )
endforeach
alias_target('kernels', fatbins)
