sources = files(
  'histogram.cc',
  'load.cc',
  'pauses.cc',
  'probe_frame.cc',
  'sequence_ledger.cc',
  'statistics.cc',
  'stream_run.cc',
  'watch.cc',
)
uses = [fabric_lib]
built = static_library('probe', sources, dependencies: uses)
probe_lib = declare_dependency(link_with: built, dependencies: uses)
