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
    # Most of a file's compile time goes to headers and templates, so each folder is compiled as one unit.
    'unity=on',
    'unity_size=40',
  ],
)

add_project_arguments(
  '-Wshadow',
  '-Wconversion',
  # The static agent leaves out what it does not call, and so needs none of the libraries behind that.
  '-ffunction-sections',
  # Pages and scripts are embedded whole.
  '-Wno-overlength-strings',
  '-DLINKSMITH_VERSION="@0@"'.format(meson.project_version()),
  '-DLINKSMITH_MULTIARCH="@0@-linux-gnu"'.format(host_machine.cpu_family()),
  language: 'cpp',
)

cpp = meson.get_compiler('cpp')
# GCC collects its garbage less often, which takes up to 512 MiB more for each job.
add_project_arguments(cpp.get_id() == 'gcc' ? '--param=ggc-min-heapsize=524288' : [], language: 'cpp')

# Meson 1.4 and later turn on libstdc++'s bounds checks, which slow the packet path. ./dev sanitize has them.
add_project_arguments(get_option('b_sanitize') == 'none' ? '-U_GLIBCXX_ASSERTIONS' : [], language: 'cpp')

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
dpdk = declare_dependency(
  dependencies: [dependency('libdpdk', include_type: 'system'), cpp.find_library('rte_net_ring')],
)

# For code whose speed does not matter. A sanitized build keeps its own level.
lightly = get_option('optimization') == '2' ? ['optimization=1'] : []

data_folder = get_option('datadir') / 'linksmith'

subdir('lib')
subdir('apps/linksmith')
subdir('apps/linksmith-agent')

# Declared here, so that they are built as build/linksmith and build/linksmith-agent.
linksmith = executable(
  'linksmith',
  app_sources,
  cpp_args: '-DLINKSMITH_DATA="@0@"'.format(get_option('prefix') / data_folder),
  dependencies: [app_uses, precompiled['light'], program_options],
  override_options: lightly,
  install: true,
)

executable(
  'linksmith-agent',
  'apps/linksmith-agent/main.cc',
  link_with: agent_archives,
  link_args: ['-static', '-s', '-Wl,--gc-sections'],
  dependencies: [headers, dependency('libsodium', static: true)],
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

# For perf/run.py.
executable('claims', 'perf/claims.cc', dependencies: lib['link'], build_by_default: false)

# For the guests of perf/clone.py and of the tests.
executable('numbered', 'perf/numbered.cc', link_args: ['-static', '-s'], build_by_default: false)
