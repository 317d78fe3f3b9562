control_sources = files(
  'child_process.cc',
  'descriptor_passing.cc',
  'event_loop.cc',
  'init_process.cc',
  'job.cc',
  'listening.cc',
  'namespaces.cc',
  'output_pipe.cc',
  'user_command.cc',
  'watchdog.cc',
)
uses = ['core']
