sources = files(
  'carrier_watch.cc',
  'cloning.cc',
  'control_methods.cc',
  'emulator.cc',
  'frame_tester.cc',
  'gates.cc',
  'in_process_network.cc',
  'lab_network.cc',
  'live_captures.cc',
  'live_links.cc',
  'live_shadow.cc',
  'load_run.cc',
  'memory_plan.cc',
  'metrics_server.cc',
  'monitor.cc',
  'port_network.cc',
  'port_plan.cc',
  'port_tester.cc',
  'resources.cc',
  'running_network.cc',
  'team.cc',
  'tester_ports.cc',
  'worker_plan.cc',
)
uses = [agent_lib, clone_lib, dataplane_lib, journal_lib, lab_lib, rpc_lib]
built = static_library('engine', sources, dependencies: uses, override_options: ['unity_size=12'])
engine_lib = declare_dependency(link_with: built, dependencies: uses)
