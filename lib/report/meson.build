sources = files(
  'json.cc',
  'live_stats.cc',
  'pattern_plot.cc',
  'pattern_report.cc',
  'run_report.cc',
  'table.cc',
  'topology_report.cc',
)
uses = [fabric_lib, json]
built = static_library('report', sources, dependencies: uses)
report_lib = declare_dependency(link_with: built, dependencies: uses)
