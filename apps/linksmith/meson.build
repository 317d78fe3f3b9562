app_sources = files(
  'command_line.cc',
  'console.cc',
  'journal_options.cc',
  'main.cc',
  'network_options.cc',
  'pattern.cc',
  'replay.cc',
  'run.cc',
  'run_status.cc',
  'topology.cc',
  'user_command.cc',
  'verify.cc',
)
