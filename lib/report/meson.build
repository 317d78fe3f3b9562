sources = files(
  'csv.cc',
  'estimate.cc',
  'graph_layout.cc',
  'json.cc',
  'junit.cc',
  'live_stats.cc',
  'load_report.cc',
  'markup.cc',
  'pattern_plot.cc',
  'pattern_report.cc',
  'result_page.cc',
  'run_report.cc',
  'table.cc',
  'topology_drawing.cc',
  'topology_report.cc',
  'topology_schema.cc',
  'verdict_page.cc',
)
foreach name, path : {
  'page_template': 'page_template.html',
  'chart_helpers': 'chart_page.js',
  'result_helpers': 'result_page.js',
  'shipped_schema': '../../share/topology.schema.json',
  'chart_library': get_option('chart_js'),
}
  sources += configure_file(
    input: embedded_text,
    output: name + '.h',
    configuration: {'NAME': name, 'TEXT': fs.read(path)},
  )
endforeach
uses = [probe_lib, json]
built = static_library('report', sources, dependencies: uses)
report_lib = declare_dependency(link_with: built, dependencies: uses)
