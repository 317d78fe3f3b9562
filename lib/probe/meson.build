sources = files(
  'cadence.cc',
  'frame_maker.cc',
  'latencies.cc',
  'load.cc',
  'offer.cc',
  'pauses.cc',
  'probe_frame.cc',
  'sequence_ledger.cc',
  'statistics.cc',
  'stream_run.cc',
  'test_traffic.cc',
  'watch.cc',
)
uses = [fabric_lib]
built = static_library('probe', sources, dependencies: uses, override_options: ['unity_size=7'])
probe_lib = declare_dependency(link_with: built, dependencies: uses)
