sources = files(
  'generators.cc',
  'pattern.cc',
  'pattern_file.cc',
)
uses = [base_lib, zlib]
built = static_library('pattern', sources, dependencies: uses)
pattern_lib = declare_dependency(link_with: built, dependencies: uses)
