sources = files('probe_receiver.cc', 'probe_sender.cc', 'single_frames.cc', 'stream_receiver.cc', 'stream_sender.cc')
uses = ['core', 'link', 'link/packet', 'io/probe', 'io/traffic', 'io/port']
libraries = [dpdk]
cpp_args = packet_path_args
has_own_cpu_flags = true
