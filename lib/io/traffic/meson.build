sources = files(
  'frame_maker.cc',
  'latencies.cc',
  'load.cc',
  'pacer.cc',
  'sequence_tracker.cc',
  'test_traffic.cc',
  'trial.cc',
)
uses = ['core', 'core/statistics', 'link/packet', 'model/result', 'io/capture', 'io/probe']
