sources = files(
  'frame_maker.cc',
  'latencies.cc',
  'load.cc',
  'offer.cc',
  'pacer.cc',
  'sequence_ledger.cc',
  'test_traffic.cc',
)
uses = ['core', 'core/statistics', 'link/packet', 'io/capture', 'io/probe']
