sources = files(
  'capture.cc',
  'journal.cc',
  'packet_log.cc',
  'recording.cc',
  'recording_checkpoints.cc',
  'relay.cc',
  'rotating_file.cc',
)
uses = [report_lib, threads]
built = static_library('journal', sources, dependencies: uses)
journal_lib = declare_dependency(link_with: built, dependencies: uses)
