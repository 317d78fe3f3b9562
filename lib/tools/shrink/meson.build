control_sources = files(
  'description.cc',
  'impairments.cc',
  'reducer.cc',
  'search.cc',
  'shrink_job.cc',
  'shrink_run.cc',
  'sweep.cc',
  'test_runner.cc',
)
uses = [
  'core',
  'core/files',
  'core/process',
  'link/pattern',
  'model/pattern_files',
  'model/topology',
  'model/yaml_format',
  'model',
  'report',
  'runtime/journal',
  'runtime/agent_client',
]
