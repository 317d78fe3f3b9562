sources = files(
  'device_port.cc',
  'eal.cc',
  'interface.cc',
  'interrupt_thread.cc',
  'kernel_port.cc',
  'lab_port.cc',
  'mbuf_pool.cc',
  'memif_calls.cc',
  'packet_port.cc',
  'port.cc',
  'thread_pool.cc',
  'trunk_port.cc',
  'vhost_wait.cc',
  'wire.cc',
)
uses = [
  'core',
  'core/files',
  'core/process',
  'link/packet',
  'link',
  'model/topology',
  'model/result',
  'io/probe',
]
libraries = [dpdk]
cpp_args = packet_path_args
has_own_cpu_flags = true
