sources = files(
  'capture_file.cc',
  'capture_stream.cc',
  'checksum.cc',
  'coalescer.cc',
  'datagram.cc',
  'edits.cc',
  'filter.cc',
  'filter_text.cc',
  'fragment_table.cc',
  'frame_view.cc',
  'headers.cc',
  'ip_address.cc',
  'link_types.cc',
  'neighbour.cc',
  'segmenter.cc',
  'wire_frames.cc',
)
uses = [base_lib, pcap]
built = static_library('packet', sources, dependencies: uses + [zlib])
packet_lib = declare_dependency(link_with: built, dependencies: uses)
