sources = files(
  'clock_time.cc',
  'csv_heading.cc',
  'csv_layout.cc',
  'csv_series.cc',
  'distribution_file.cc',
  'pattern_file.cc',
  'recipe_reader.cc',
  'series.cc',
  'theaterq_series.cc',
  'trace_file.cc',
)
uses = ['core', 'core/files', 'link/pattern']
libraries = [zlib]
