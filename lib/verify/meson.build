sources = files(
  'arrival_rate.cc',
  'bandwidth.cc',
  'blind_spots.cc',
  'check.cc',
  'connectivity.cc',
  'latency.cc',
  'loss.cc',
  'subject.cc',
  'verifier.cc',
  'verify_report.cc',
)
uses = [probe_lib, report_lib]
built = static_library('verify', sources, dependencies: uses)
verify_lib = declare_dependency(link_with: built, dependencies: uses)
