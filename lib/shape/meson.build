sources = files(
  'chunk_pool.cc',
  'memory_need.cc',
)
uses = [packet_lib, pattern_lib]
built = static_library('shape', sources, dependencies: uses)
shape_lib = declare_dependency(link_with: built, dependencies: uses)
