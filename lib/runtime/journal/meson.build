sources = files(
  'async_sink.cc',
  'capture.cc',
  'journal.cc',
  'packet_log.cc',
  'recording.cc',
  'recording_checkpoints.cc',
  'rotating_file.cc',
)
uses = [
  'core',
  'core/files',
  'link/packet',
  'link/pattern',
  'link',
  'model/pattern_files',
  'model/topology',
  'model/yaml_format',
  'model',
  'model/result',
  'io/capture',
  'report',
]
libraries = [pcap]
