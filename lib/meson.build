lib_headers = declare_dependency(include_directories: '.')

# A library uses only those above it.
subdir('base')
subdir('packet')
subdir('pattern')
subdir('shape')
subdir('topology')
subdir('fabric')
subdir('probe')
subdir('report')
subdir('dataplane')
subdir('engine')
subdir('verify')
