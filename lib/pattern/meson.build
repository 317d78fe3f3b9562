sources = files(
  'clock_time.cc',
  'csv_heading.cc',
  'csv_layout.cc',
  'csv_series.cc',
  'cursor.cc',
  'distribution.cc',
  'drift_profile.cc',
  'effect.cc',
  'generators.cc',
  'loss_model.cc',
  'pattern.cc',
  'pattern_file.cc',
  'recipe.cc',
  'series.cc',
  'theaterq_series.cc',
  'trace.cc',
)
uses = [base_lib, threads, zlib]
built = static_library('pattern', sources, dependencies: uses)
pattern_lib = declare_dependency(link_with: built, dependencies: uses)
