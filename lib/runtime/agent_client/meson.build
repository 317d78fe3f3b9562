control_sources = files('agent_client.cc', 'agent_pool.cc', 'tunnel_call.cc', 'via.cc')
uses = ['core', 'core/process', 'core/yaml', 'core/rpc', 'runtime/agent']
