sources = files(
  'lateness.cc',
  'mirror.cc',
  'replay.cc',
  'run_result.cc',
  'wiring.cc',
)
uses = [link_lib, topology_lib]
built = static_library('fabric', sources, dependencies: uses)
fabric_lib = declare_dependency(link_with: built, dependencies: uses)
