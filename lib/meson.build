lib_headers = declare_dependency(include_directories: '.')
fs = import('fs')
embedded_text = files('embedded_text.h.in')
packet_path_args = meson.get_compiler('cpp').get_supported_arguments(
  # Pairing neighbouring counters in vector registers makes each update wait for the last store.
  '-fno-tree-slp-vectorize',
  # Intel's Skylake family decodes a jump anew each time if it touches a 32-byte boundary (the "JCC erratum").
  '-Wa,-mbranches-within-32B-boundaries',
)

# A library uses only those above it.
subdir('base')
subdir('packet')
subdir('pattern')
subdir('link')
subdir('topology')
subdir('fabric')
subdir('probe')
subdir('rpc')
subdir('report')
subdir('journal')
subdir('lab')
subdir('clone')
subdir('agent')
subdir('dataplane')
subdir('engine')
subdir('linkmap')
subdir('verify')
subdir('bench')
subdir('matrix')
subdir('shrink')
subdir('shadow')
subdir('doctor')
