sources = files('command_revision.cc', 'completion.cc', 'link_revision.cc', 'reader.cc', 'topology_revision.cc', 'wiring.cc')
uses = ['core', 'core/files', 'core/yaml', 'link', 'model/topology', 'model/yaml_format', 'model/emulab']
