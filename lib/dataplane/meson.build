sources = files(
  'crew.cc',
  'device_port.cc',
  'eal.cc',
  'generator.cc',
  'interface.cc',
  'interrupt_thread.cc',
  'kernel_port.cc',
  'lab_port.cc',
  'load_receiver.cc',
  'load_sender.cc',
  'mbuf_pool.cc',
  'memif_calls.cc',
  'packet_port.cc',
  'port.cc',
  'stats.cc',
  'trial_receiver.cc',
  'trial_sender.cc',
  'trickle.cc',
  'trunk_port.cc',
  'vhost_wait.cc',
  'wire.cc',
  'worker.cc',
)
uses = [fabric_lib, probe_lib]
# Only this folder is compiled against DPDK.
# File by file, what is inlined on the packet path does not depend on a file's neighbours.
built = static_library(
  'dataplane',
  sources,
  dependencies: uses + dpdk,
  cpp_args: packet_path_args,
  override_options: is_sanitized ? [] : ['unity=off'],
)
dataplane_lib = declare_dependency(link_with: built, dependencies: uses)
