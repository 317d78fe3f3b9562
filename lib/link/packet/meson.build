sources = files(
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
  'neighbour.cc',
  'pcap_handle.cc',
  'segmenter.cc',
)
uses = ['core']
libraries = [pcap]
# GCC's generic tuning clears a Datagram with `rep stos`, which takes longer to start than parsing does.
cpp_args = cpp.get_supported_arguments('-mtune=skylake')
has_own_cpu_flags = true
