sources = files(
  'descriptor.cc',
  'draw.cc',
  'error.cc',
  'json.cc',
  'machine.cc',
  'mapping.cc',
  'phrase.cc',
  'ranges.cc',
  'reading.cc',
  'spelling.cc',
  'stop_signal.cc',
  'units.cc',
)
uses = []
