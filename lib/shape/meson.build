sources = files(
  'calendar.cc',
  'conductor.cc',
  'decider.cc',
  'flow_table.cc',
  'hold_stage.cc',
  'jitter_drift.cc',
  'memory_need.cc',
  'outlet.cc',
  'pattern_result.cc',
  'pattern_run.cc',
  'pipe.cc',
  'random_effects.cc',
  'shaper.cc',
  'shaper_changes.cc',
)
uses = [packet_lib, pattern_lib]
built = static_library('shape', sources, dependencies: uses)
shape_lib = declare_dependency(link_with: built, dependencies: uses)
