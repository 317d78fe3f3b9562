control_sources = files('frame_checks.cc', 'selftest.cc', 'selftest_report.cc', 'step.cc')
uses = [
  'core',
  'core/files',
  'core/process',
  'model/topology',
  'io/probe',
  'io/tester',
  'report',
  'runtime/emulator',
  'runtime/tester_run',
]
