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
