project(
  'linksmith',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'b_staticpic=false',
    'warning_level=3',
    'werror=true',
    # Most of a file's time goes to its headers.
    'unity=on',
    'unity_size=6',
  ],
)

add_project_arguments(
  '-Wshadow',
  '-Wconversion',
  # Pages and scripts are embedded whole.
  '-Wno-overlength-strings',
  '-DLINKSMITH_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp',
)

boost = dependency('boost', include_type: 'system')
crypto = dependency('libcrypto')
fmt = dependency('fmt')
idn2 = dependency('libidn2')
json = dependency('nlohmann_json')
mnl = dependency('libmnl')
nftables = dependency('libnftables')
pcap = dependency('libpcap', include_type: 'system')
program_options = dependency('boost', modules: 'program_options', include_type: 'system')
sodium = dependency('libsodium')
sqlite = dependency('sqlite3')
tcl = dependency('tcl8.6', include_type: 'system')
threads = dependency('threads')
yaml = dependency('yaml-cpp')
zlib = dependency('zlib')
dpdk = [
  dependency('libdpdk', include_type: 'system'),
  meson.get_compiler('cpp').find_library('rte_net_ring'),
  threads,
]

# Optimising is slow, and more so under sanitizers. So `cool` code, whose time goes elsewhere, gets less of it. Of
# the sanitized tests, only `hot` code, which runs for every packet, gets any.
is_sanitized = get_option('b_sanitize') != 'none'
cool = is_sanitized ? [] : ['optimization=1']
hot = is_sanitized and get_option('tests') ? ['optimization=1'] : []

data_folder = get_option('datadir') / 'linksmith'

subdir('lib')
subdir('apps/linksmith')
subdir('apps/linksmith-agent')

# Declared here, so that they are built as build/linksmith and build/linksmith-agent.
linksmith = executable(
  'linksmith',
  app_sources,
  cpp_args: '-DLINKSMITH_DATA="@0@"'.format(get_option('prefix') / data_folder),
  # Of a template that several have, the linker keeps the first. So those that are not optimised go last.
  dependencies: [
    matrix_lib,
    engine_lib,
    shadow_lib,
    journal_lib,
    verify_lib,
    doctor_lib,
    bench_lib,
    shrink_lib,
    program_options,
  ],
  install: true,
)

executable(
  'linksmith-agent',
  agent_sources,
  cpp_args: '-DFMT_HEADER_ONLY',
  link_args: ['-static', '-s'],
  dependencies: [lib_headers, boost, fmt.partial_dependency(compile_args: true), json, dependency('libsodium', static: true)],
  override_options: ['unity_size=40', 'optimization=1'],
  install: true,
)

subdir('share')

if get_option('fuzz')
  subdir('fuzz')
endif

if get_option('tests')
  subdir('unit_tests')
endif

# For perf/matrix.py. Thousands start within seconds, and a static one starts soonest.
executable('exchange', 'perf/exchange.cc', dependencies: threads, link_args: '-static', build_by_default: false)

# For the guests of perf/clone.py and of the tests.
executable('numbered', 'perf/numbered.cc', link_args: ['-static', '-s'], build_by_default: false)
