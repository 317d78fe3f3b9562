sources = files(
  'control_methods.cc',
  'emulator.cc',
  'in_process_network.cc',
  'live_captures.cc',
  'live_links.cc',
  'memory_plan.cc',
  'metrics_server.cc',
  'monitor.cc',
  'port_plan.cc',
  'resources.cc',
  'running_network.cc',
)
uses = [dataplane_lib, journal_lib, lab_lib, rpc_lib]
built = static_library('engine', sources, dependencies: uses)
engine_lib = declare_dependency(link_with: built, dependencies: uses)
