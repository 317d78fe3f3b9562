control_sources = files(
  'ltmap_reader.cc',
  'ns_events.cc',
  'ns_model.cc',
  'ns_reader.cc',
  'ns_sandbox.cc',
  'ns_testbed.cc',
  'ns_text.cc',
  'ns_units.cc',
)
uses = ['core', 'core/files', 'core/process', 'link/packet', 'model/topology', 'model/yaml_format']
libraries = [tcl]
embeds = {
  'ns_language': files('ns_language.tcl')[0],
}
