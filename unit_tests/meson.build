# The tests take longer to optimise than to run.
test_options = ['optimization=1']

executable(
  'unit_tests',
  'base/draw_test.cc',
  'base/files_test.cc',
  'base/units_test.cc',
  'engine/memory_plan_test.cc',
  'fabric/replay_test.cc',
  'packet/filter_test.cc',
  'packet/segmenter_test.cc',
  'pattern/pattern_test.cc',
  'probe/probe_test.cc',
  'shape/direction_test.cc',
  'shape/properties_test.cc',
  'shape/timing_wheel_test.cc',
  'topology/reader_test.cc',
  'verify/verifier_test.cc',
  dependencies: [dependency('gtest', main: true), engine_lib, verify_lib],
  override_options: test_options,
)

executable(
  'system_tests',
  'system/device_test.cc',
  'system/kernel_test.cc',
  'system/main.cc',
  'system/offline_test.cc',
  'system/program.cc',
  'system/verify_test.cc',
  cpp_args: [
    '-DLINKSMITH_PROGRAM="@0@"'.format(linksmith.full_path()),
    '-DLINKSMITH_SOURCE="@0@"'.format(meson.project_source_root()),
  ],
  dependencies: [dependency('gtest'), probe_lib, json],
  override_options: test_options,
)
