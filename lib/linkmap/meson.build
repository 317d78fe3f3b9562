sources = files('figures.cc', 'ns_map.cc', 'yaml_map.cc')
sources += configure_file(
  input: embedded_text,
  output: 'ns_map_script.h',
  configuration: {'NAME': 'ns_map_script', 'TEXT': fs.read('ns_map.tcl')},
)
# None of the project's other libraries: a fault in one of them must not reach both readers.
built = static_library('linkmap', sources, dependencies: [lib_headers, yaml, tcl])
linkmap_lib = declare_dependency(link_with: built, dependencies: [yaml, tcl])
