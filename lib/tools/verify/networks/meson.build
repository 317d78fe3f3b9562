control_sources = files(
  'addresses.cc',
  'agent_network.cc',
  'clocks.cc',
  'frame_tester.cc',
  'in_process_network.cc',
  'lab_network.cc',
  'measure.cc',
  'port_network.cc',
)
uses = [
  'core',
  'link',
  'model/topology',
  'io/probe',
  'io/port',
  'io/tester',
  'report',
  'runtime/agent',
  'runtime/agent_client',
  'runtime/emulator',
  'runtime/control',
  'tools/verify',
]
