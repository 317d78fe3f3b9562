sources = files(
  'decimal_value.cc',
  'descriptor.cc',
  'draw.cc',
  'error.cc',
  'json.cc',
  'machine.cc',
  'mapping.cc',
  'parameter_list.cc',
  'ranges.cc',
  'spelling.cc',
  'stop_signal.cc',
  'units.cc',
)
uses = []
