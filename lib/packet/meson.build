sources = files(
  'capture_file.cc',
  'checksum.cc',
  'coalescer.cc',
  'datagram.cc',
  'edits.cc',
  'filter.cc',
  'headers.cc',
  'ip_address.cc',
  'neighbour.cc',
  'segmenter.cc',
)
uses = [base_lib, pcap]
built = static_library('packet', sources, dependencies: uses)
packet_lib = declare_dependency(link_with: built, dependencies: uses)
