control_sources = files('client.cc', 'protocol.cc', 'registry.cc', 'server.cc')
uses = ['core', 'core/files', 'core/process']
