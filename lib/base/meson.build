sources = files(
  'child_process.cc',
  'csv_file.cc',
  'descriptor_passing.cc',
  'draw.cc',
  'error.cc',
  'foreign_file.cc',
  'histogram.cc',
  'input_file.cc',
  'json.cc',
  'listening.cc',
  'machine.cc',
  'mapping.cc',
  'namespaces.cc',
  'output_file.cc',
  'phrase.cc',
  'ranges.cc',
  'reading.cc',
  'spelling.cc',
  'stop_signal.cc',
  'text_file.cc',
  'units.cc',
)
uses = [lib_headers, fmt, boost, crypto, json]
built = static_library('base', sources, dependencies: uses)
base_lib = declare_dependency(link_with: built, dependencies: uses)
