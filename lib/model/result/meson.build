sources = files('lateness.cc', 'port_abilities.cc', 'run_result.cc')
uses = ['core', 'link', 'model/topology']
