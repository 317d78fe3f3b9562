sources = files(
  'graph_layout.cc',
  'json.cc',
  'junit.cc',
  'live_stats.cc',
  'load_report.cc',
  'markup.cc',
  'pattern_plot.cc',
  'pattern_report.cc',
  'run_report.cc',
  'table.cc',
  'topology_drawing.cc',
  'topology_report.cc',
)
sources += configure_file(
  input: embedded_text,
  output: 'page_template.h',
  configuration: {'NAME': 'page_template', 'TEXT': fs.read('page_template.html')},
)
uses = [probe_lib, json]
built = static_library('report', sources, dependencies: uses)
report_lib = declare_dependency(link_with: built, dependencies: uses)
