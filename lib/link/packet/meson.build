sources = files(
  'checksum.cc',
  'coalescer.cc',
  'datagram.cc',
  'edits.cc',
  'field_match.cc',
  'field_names.cc',
  'filter.cc',
  'filter_text.cc',
  'fragment_table.cc',
  'frame_view.cc',
  'header_fields.cc',
  'headers.cc',
  'ip_address.cc',
  'neighbour.cc',
  'pcap_handle.cc',
  'segmenter.cc',
  'too_big.cc',
  'tunnel.cc',
)
uses = ['core']
libraries = [pcap]
# GCC's generic tuning clears a Datagram with `rep stos`, which takes longer to start than parsing does.
cpp_args = cpp.get_supported_arguments('-mtune=skylake')
has_own_cpu_flags = true
