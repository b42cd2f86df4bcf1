# tests/meson.build explains the words.
if glib.found()
  folders += {'tools': {'programs': {'command': ['cpu', 'cuda', 'clang', 'command']}}}
endif
