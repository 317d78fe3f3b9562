# The files that are not listed here are only in linksmith-agent.
sources = files(
  'addresses.cc',
  'agent_network.cc',
  'clocks.cc',
  'fleet.cc',
  'host.cc',
  'messages.cc',
  'socket_prober.cc',
  'tool.cc',
  'via.cc',
)
uses = [probe_lib, rpc_lib]
built = static_library('agent', sources, dependencies: uses, override_options: ['unity_size=10'])
agent_lib = declare_dependency(link_with: built, dependencies: uses)
