sources = files(
  'advice.cc',
  'change_reader.cc',
  'key_files.cc',
  'key_values.cc',
  'keys.cc',
  'netem.cc',
  'pattern_reader.cc',
  'port_name.cc',
  'shaping_reader.cc',
  'shaping_writer.cc',
  'tc_units.cc',
  'topology.cc',
  'writers.cc',
  'yaml_file.cc',
  'yaml_reader.cc',
)
uses = [shape_lib, yaml]
built = static_library('topology', sources, dependencies: uses)
topology_lib = declare_dependency(link_with: built, dependencies: uses)
