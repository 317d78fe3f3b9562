sources = files(
  'keys.cc',
  'port_name.cc',
  'topology.cc',
  'writers.cc',
  'yaml_file.cc',
  'yaml_reader.cc',
)
uses = [packet_lib, pattern_lib, yaml]
built = static_library('topology', sources, dependencies: uses)
topology_lib = declare_dependency(link_with: built, dependencies: uses)
