sources = files(
  'client.cc',
  'protocol.cc',
  'registry.cc',
  'server.cc',
)
uses = [base_lib, json, threads]
built = static_library('rpc', sources, dependencies: uses)
rpc_lib = declare_dependency(link_with: built, dependencies: uses)
