sources = files('probe_injector.cc', 'probe_watch.cc', 'worker.cc')
uses = ['core', 'core/statistics', 'link/packet', 'link', 'model/result', 'io/port']
libraries = [dpdk]
cpp_args = packet_path_args
has_own_cpu_flags = true
# File by file, what is inlined on the packet path does not depend on a file's neighbours.
unity = false
