sources = files(
  'attach.cc',
  'device.cc',
  'device_port.cc',
  'driver_traits.cc',
  'eal.cc',
  'interface.cc',
  'interrupt_thread.cc',
  'kernel_port.cc',
  'lab_port.cc',
  'mbuf_pool.cc',
  'memif_calls.cc',
  'nic_clock.cc',
  'nic_timing.cc',
  'packet_port.cc',
  'pci_device.cc',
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
# DPDK 22.11 calls its functions for the NIC's clock and the FEC experimental.
cpp_args = packet_path_args + ['-DALLOW_EXPERIMENTAL_API']
has_own_cpu_flags = true
