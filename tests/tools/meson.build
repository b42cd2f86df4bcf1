# Under TSan, the tests run a copy of the program in which TSan can see GLib's locks.
if glib.found() and under_tsan
  command_program = executable(
    'cudahtj2k',
    objects: command_program.extract_all_objects(recursive: false),
    link_whole: glib_for_tsan,
    dependencies: command_dependencies,
  )
endif

# tests/meson.build explains the words.
if glib.found()
  folders += {'tools': {'programs': {'command': ['cpu', 'cuda', 'clang', 'threads-cpu', 'command']}}}
endif

# The scripts run on the CPU, with the program that this build has.
if glib.found()
  foreach script : ['file_formats', 'folders', 'transcode_command']
    if libpng.found() and libtiff.found()
      test(script, find_program(script), args: command_program, depends: man_page, protocol: 'tap', suite: 'all', timeout: 600)
    else
      test(script, find_program('../support/lacking'), args: [script, 'libpng and libtiff'], protocol: 'tap', suite: 'all')
    endif
  endforeach
endif
