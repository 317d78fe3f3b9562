# pipeline/ and effects/ belong to this library, since the three use each other.
sources = files(
  'event_scheduler.cc',
  'jitter_drift.cc',
  'memory_need.cc',
  'pattern_result.cc',
  'pipeline/background_load.cc',
  'pipeline/calendar.cc',
  'pipeline/class_tree.cc',
  'pipeline/classifier.cc',
  'pipeline/egress_stage.cc',
  'pipeline/filter_table.cc',
  'pipeline/filter_terms.cc',
  'pipeline/flow_table.cc',
  'pipeline/hold_stage.cc',
  'pipeline/pattern_run.cc',
  'pipeline/pipeline.cc',
  'pipeline/plan.cc',
  'pipeline/reporter.cc',
  'pipeline/rewiring.cc',
  'pipeline/rule.cc',
  'pipeline/shared_direction.cc',
  'pipeline/trunk.cc',
)
packet_path_sources = files(
  'pipeline/class_node.cc',
  'pipeline/deadlines.cc',
  'pipeline/ingress.cc',
  'pipeline/positions.cc',
  'pipeline/queue_admission.cc',
  'pipeline/queue_in_tree.cc',
  'pipeline/queue_ledger.cc',
  'pipeline/queue_server.cc',
  'pipeline/queue_share.cc',
)
effect_sources = files(
  'effects/aqm.cc',
  'effects/background.cc',
  'effects/basics.cc',
  'effects/cell.cc',
  'effects/codel.cc',
  'effects/corrupt.cc',
  'effects/descriptor.cc',
  'effects/drop_head.cc',
  'effects/dualpi2.cc',
  'effects/duplicate.cc',
  'effects/fq_codel.cc',
  'effects/jitter.cc',
  'effects/loss.cc',
  'effects/pie.cc',
  'effects/policer.cc',
  'effects/red.cc',
  'effects/reorder.cc',
  'effects/rewrite.cc',
  'effects/slot.cc',
  'effects/step.cc',
  'effects/values.cc',
)
uses = ['core', 'core/statistics', 'link/packet', 'link/pattern']
libraries = [pcap]
cpp_args = packet_path_args

arguments = {'dependencies': headers + precompiled['full'], 'cpp_args': cpp_args}
# What every frame goes through is a unit of its own, so that its parts are inlined in each other.
parts += static_library('packet_path', packet_path_sources, kwargs: arguments)
# Nothing refers to an effect: each registers itself. So programs link this archive whole.
effects = static_library('effects', effect_sources, kwargs: arguments)
