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
# GCC's generic tuning clears a Datagram with `rep stos`, which takes longer to start than parsing does.
tuning = meson.get_compiler('cpp').get_supported_arguments('-mtune=skylake')
built = static_library('packet', sources, dependencies: uses + [zlib], cpp_args: tuning, override_options: hot)
packet_lib = declare_dependency(link_with: built, dependencies: uses)
