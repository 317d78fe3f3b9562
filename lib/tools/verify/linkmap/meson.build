# It uses none of the project's other folders: a fault in one of them must not reach both readers.
control_sources = files('figures.cc', 'ns_map.cc', 'yaml_map.cc')
uses = []
libraries = [tcl, yaml]
embeds = {
  'ns_map_script': files('ns_map.tcl')[0],
}
