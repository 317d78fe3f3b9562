sources = files(
  'emulator.cc',
  'in_process_network.cc',
  'memory_plan.cc',
  'resources.cc',
)
uses = [dataplane_lib]
built = static_library('engine', sources, dependencies: uses)
engine_lib = declare_dependency(link_with: built, dependencies: uses)
