sources = files(
  'crew.cc',
  'device_port.cc',
  'eal.cc',
  'generator.cc',
  'interface.cc',
  'kernel_port.cc',
  'mbuf_pool.cc',
  'stats.cc',
  'wire.cc',
  'worker.cc',
)
uses = [fabric_lib, probe_lib]
# Only this folder is compiled against DPDK.
built = static_library('dataplane', sources, dependencies: uses + dpdk)
dataplane_lib = declare_dependency(link_with: built, dependencies: uses)
