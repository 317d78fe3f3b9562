sources = files(
  'addressing.cc',
  'key_files.cc',
  'keys.cc',
  'layout.cc',
  'legs.cc',
  'lint.cc',
  'names.cc',
  'port_name.cc',
  'rule_list.cc',
  'schedule.cc',
  'size_limits.cc',
  'targets.cc',
  'topology.cc',
  'trunks.cc',
)
uses = ['core', 'core/files', 'link/packet', 'link/pattern', 'link', 'model/pattern_files']
