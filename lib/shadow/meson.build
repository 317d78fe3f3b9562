# These see every frame.
quick = files(
  'backlog.cc',
  'fate.cc',
  'inner_links.cc',
  'mix.cc',
  'neighbours.cc',
  'packet.cc',
  'rehearsal.cc',
  'replayer.cc',
  'resolver.cc',
  'stage.cc',
  'stand_ins.cc',
  'tcp_end.cc',
  'tracker.cc',
)
sources = files(
  'aims.cc',
  'clone_lab.cc',
  'generator.cc',
  'page.cc',
  'plan_reader.cc',
  'policy_reader.cc',
  'result_json.cc',
  'results.cc',
  'scene.cc',
  'session.cc',
)
uses = [clone_lib, report_lib]
followers = static_library('shadow_frames', quick, dependencies: uses, override_options: ['unity_size=13'])
built = static_library(
  'shadow',
  sources,
  dependencies: uses,
  link_with: followers,
  override_options: ['unity_size=10'] + cool,
)
shadow_lib = declare_dependency(link_with: built, dependencies: uses)
