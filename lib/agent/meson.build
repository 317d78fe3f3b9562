# The files that are not listed here are only in linksmith-agent.
sources = files(
  'addresses.cc',
  'agent_network.cc',
  'clocks.cc',
  'fleet.cc',
  'host.cc',
  'job.cc',
  'messages.cc',
  'socket_prober.cc',
  'tool.cc',
  'tunnel.cc',
  'tunnel_call.cc',
  'tunnel_cipher.cc',
  'via.cc',
)
uses = [probe_lib, rpc_lib, sodium]
built = static_library('agent', sources, dependencies: uses, override_options: ['unity_size=12'])
agent_lib = declare_dependency(link_with: built, dependencies: uses)
