sources = files(
  'action_reader.cc',
  'change_reader.cc',
  'filter_names.cc',
  'link_reader.cc',
  'machine_reader.cc',
  'map_writers.cc',
  'node_reader.cc',
  'pattern_reader.cc',
  'schedule_reader.cc',
  'shaping_reader.cc',
  'shaping_writer.cc',
  'yaml_reader.cc',
  'yaml_writer.cc',
)
uses = ['core', 'core/yaml', 'link/pattern', 'link', 'model/pattern_files', 'model/topology', 'model/tc']
libraries = [yaml]
