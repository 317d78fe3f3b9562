# Each folder below is one static library. Its meson.build sets these variables:
#   sources          its .cc files
#   control_sources  those whose time goes to waiting and not to computing; they get -O1, which compiles sooner
#   uses             the folders whose headers it includes; a test holds the code to this list
#   libraries        what it needs from outside, besides Boost, fmt and nlohmann_json
#   embeds           files that are compiled in as text, by the names of their constants
# Code on the packet path may also set cpp_args, unity and has_own_cpu_flags, and add archives to `parts`.
# A folder may use only those that come before it.
folders = [
  'core',
  'core/files',
  'core/process',
  'core/statistics',
  'core/yaml',
  'core/rpc',
  'link/packet',
  'link/pattern',
  'link',
  'model/pattern_files',
  'model/topology',
  'model/tc',
  'model/yaml_format',
  'model/emulab',
  'model',
  'model/result',
  'io/capture',
  'io/virtual_time',
  'io/probe',
  'io/traffic',
  'io/port',
  'io/worker',
  'io/tester',
  'report',
  'runtime/lab',
  'runtime/journal',
  'runtime/agent',
  'runtime/agent_client',
  'runtime/emulator',
  'runtime/control',
  'runtime/tester_run',
  'tools/verify/linkmap',
  'tools/verify',
  'tools/verify/networks',
  'tools/bench',
  'tools/matrix',
  'tools/shrink',
  'tools/shadow/clone',
  'tools/shadow/tap',
  'tools/shadow',
  'tools/doctor',
  'tools/selftest',
]

packet_path_args = cpp.get_supported_arguments(
  # Pairing neighbouring counters in vector registers makes each update wait for the last store.
  '-fno-tree-slp-vectorize',
  # Intel's Skylake family decodes a jump anew each time if it touches a 32-byte boundary (the "JCC erratum").
  '-Wa,-mbranches-within-32B-boundaries',
)

common_libraries = [boost, fmt, json, threads]
headers = [declare_dependency(include_directories: '.')]
foreach library : common_libraries
  headers += library.partial_dependency(compile_args: true, includes: true)
endforeach

# Meson would precompile a header anew for each target, so here one target does it and the others borrow the result.
# GCC needs one for each optimisation level, and it suits only code that is compiled for the default CPU.
precompiled = {}
foreach name, options : {'full': [], 'light': lightly}
  if not get_option('precompile') or cpp.get_id() != 'gcc'
    precompiled += {name: declare_dependency()}
  elif name == 'light' and lightly == []
    precompiled += {name: precompiled['full']}
  else
    owner = static_library(
      'precompiled_' + name,
      'precompiled/empty.cc',
      cpp_pch: 'precompiled/headers.h',
      dependencies: headers,
      override_options: options,
    )
    precompiled += {name: declare_dependency(
      compile_args: ['-fpch-preprocess', '-include', owner.full_path() + '.p/headers.h'],
      sources: custom_target(output: name + '_is_precompiled.h', command: ['touch', '@OUTPUT@'], depends: owner),
    )}
  endif
endforeach

# By folder: its archives and those of the folders that it uses, directly or not; and what these need from outside.
archives = {}
externals = {}
reached = {}
foreach folder : folders
  sources = []
  control_sources = []
  libraries = []
  embeds = {}
  cpp_args = []
  unity = true
  has_own_cpu_flags = false
  parts = []
  subdir(folder)

  embedded = []
  foreach name, file : embeds
    embedded += configure_file(
      input: 'embedded_text.h.in',
      output: name + '.h',
      configuration: {'NAME': name, 'TEXT': import('fs').read(file)},
    )
  endforeach
  needs = headers
  foreach library : libraries
    needs += library.partial_dependency(compile_args: true, includes: true)
  endforeach
  if sources.length() != 0
    parts += static_library(
      folder.underscorify(),
      sources + embedded,
      cpp_args: cpp_args,
      dependencies: needs + (has_own_cpu_flags ? [] : [precompiled['full']]),
      override_options: unity ? [] : ['unity=off'],
    )
  endif
  if control_sources.length() != 0
    parts += static_library(
      folder.underscorify() + '_control',
      control_sources + embedded,
      dependencies: needs + precompiled['light'],
      override_options: lightly,
    )
  endif
  archives += {folder: parts}
  externals += {folder: libraries}
  all_used = [folder]
  foreach used : uses
    foreach each : reached[used]
      all_used += each in all_used ? [] : [each]
    endforeach
  endforeach
  reached += {folder: all_used}
endforeach

# For programs: lib['report'] has all that it takes to include and link that folder.
lib = {}
foreach folder : folders
  linked = []
  needs = headers + common_libraries
  foreach used : reached[folder]
    linked += archives[used]
    foreach library : externals[used]
      needs += library.partial_dependency(link_args: true, links: true)
    endforeach
  endforeach
  whole = 'link' in reached[folder] ? [effects] : []
  lib += {folder: declare_dependency(link_with: linked, link_whole: whole, dependencies: needs)}
endforeach
