sources = files(
  'conductor.cc',
  'jitter_drift.cc',
  'memory_need.cc',
  'pattern_result.cc',
  'pipeline/calendar.cc',
  'pipeline/classifier.cc',
  'pipeline/egress_stage.cc',
  'pipeline/filter_terms.cc',
  'pipeline/flow_table.cc',
  'pipeline/hold_stage.cc',
  'pipeline/ledger.cc',
  'pipeline/pattern_run.cc',
  'pipeline/pipeline.cc',
  'pipeline/plan.cc',
  'pipeline/rewiring.cc',
  'pipeline/rule.cc',
)
effect_sources = files(
  'effects/aqm.cc',
  'effects/basics.cc',
  'effects/cell.cc',
  'effects/codel.cc',
  'effects/corrupt.cc',
  'effects/descriptor.cc',
  'effects/drop_head.cc',
  'effects/duplicate.cc',
  'effects/jitter.cc',
  'effects/loss.cc',
  'effects/pie.cc',
  'effects/policer.cc',
  'effects/red.cc',
  'effects/reorder.cc',
  'effects/slot.cc',
  'effects/values.cc',
)
# What every frame goes through. It is compiled as one unit, so that its parts are inlined in each other.
packet_path_sources = files(
  'pipeline/deadlines.cc',
  'pipeline/ingress.cc',
  'pipeline/queue_admission.cc',
  'pipeline/queue_server.cc',
)
uses = [packet_lib, pattern_lib]
common = {'dependencies': uses, 'cpp_args': packet_path_args, 'override_options': hot}
packet_path = static_library('packet_path', packet_path_sources, kwargs: common)
built = static_library('link', sources, link_whole: packet_path, kwargs: common)
# Nothing refers to an effect: each registers itself.
effects = static_library('effects', effect_sources, kwargs: common)
link_lib = declare_dependency(link_with: built, link_whole: effects, dependencies: uses)
