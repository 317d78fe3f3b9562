sources = files('capture_file.cc', 'capture_stream.cc', 'link_types.cc', 'wire_frames.cc')
uses = ['core', 'core/files', 'link/packet']
libraries = [pcap, zlib]
