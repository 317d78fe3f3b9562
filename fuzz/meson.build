# ./dev fuzz builds these with clang, and all that they use with its sanitizers. Two of them take single files from
# folders that would be slow to build whole.
foreach name, sources : {
  'control': files('../lib/runtime/control/control_params.cc'),
  'headers': files('../lib/tools/matrix/tcp_tracker.cc', '../lib/tools/shadow/packet.cc'),
  'netem': [],
  'patterns': [],
  'probes': [],
  'topology': [],
  'traces': [],
  'units': [],
}
  executable(
    name,
    name + '.cc',
    sources,
    link_args: '-fsanitize=fuzzer',
    dependencies: [lib['io/traffic'], lib['model'], lib['core/rpc']],
    override_options: 'unity=off',
  )
endforeach
