# These see every packet or every record.
quick = files(
  'event_log.cc',
  'records.cc',
  'series.cc',
  'tcp_watch.cc',
  'wire_watch.cc',
)
sources = files(
  'agent_link.cc',
  'baseline.cc',
  'campaign.cc',
  'cast.cc',
  'condition_reader.cc',
  'digest.cc',
  'docket.cc',
  'exports.cc',
  'foreman.cc',
  'handover.cc',
  'lab_run.cc',
  'messages.cc',
  'order_writer.cc',
  'output_keeper.cc',
  'placeholders.cc',
  'plan_reader.cc',
  'progress.cc',
  'real_node.cc',
  'result_json.cc',
  'results.cc',
  'scoreboard.cc',
  'staging.cc',
  'summary.cc',
  'supervisor.cc',
  'troupe.cc',
)
foreach name, path : {'shipped_conditions': 'conditions.yaml', 'matrix_script': 'report.js', 'matrix_style': 'grid.css'}
  sources += configure_file(
    input: embedded_text,
    output: name + '.h',
    configuration: {'NAME': name, 'TEXT': fs.read(path)},
  )
endforeach
uses = [agent_lib, engine_lib, journal_lib]
watches = static_library('matrix_watches', quick, dependencies: report_lib)
built = static_library(
  'matrix',
  sources,
  dependencies: uses,
  link_with: watches,
  override_options: ['unity_size=12'] + cool,
)
matrix_lib = declare_dependency(link_with: built, dependencies: uses)
