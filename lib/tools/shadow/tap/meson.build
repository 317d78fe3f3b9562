sources = files('cloning.cc', 'gates.cc', 'live_shadow.cc', 'mirror.cc')
uses = [
  'core',
  'core/process',
  'core/rpc',
  'link',
  'model/topology',
  'io/port',
  'io/worker',
  'report',
  'runtime/lab',
  'runtime/emulator',
  'runtime/control',
  'tools/shadow/clone',
]
