# The agent is static, so it takes the folders' archives without the shared libraries that go with them.
agent_archives = []
foreach folder : reached['runtime/agent']
  agent_archives += archives[folder]
endforeach
agent_archives += static_library(
  'static_fmt',
  'static_fmt.cc',
  cpp_args: ['-fkeep-inline-functions', '-fno-inline'],
  dependencies: headers,
  override_options: lightly,
)
