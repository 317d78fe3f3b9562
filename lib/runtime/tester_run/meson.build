control_sources = files('load_run.cc', 'port_tester.cc', 'tester_ports.cc')
uses = ['core', 'model/topology', 'model', 'io/traffic', 'io/port', 'io/tester', 'runtime/emulator']
