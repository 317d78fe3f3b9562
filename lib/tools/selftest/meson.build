control_sources = files('frame_checks.cc', 'selftest.cc', 'selftest_report.cc', 'step.cc')
uses = [
  'core',
  'core/files',
  'core/process',
  'link/packet',
  'model/topology',
  'io/probe',
  'io/tester',
  'report',
  'runtime/emulator',
  'runtime/tester_run',
]
