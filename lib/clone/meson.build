sources = files(
  'clone_command.cc',
  'disk_copies.cc',
  'pump.cc',
  'qemu_options.cc',
  'qmp.cc',
  'receive_queues.cc',
  'snapshot.cc',
)
uses = [lab_lib, rpc_lib]
# Its time goes to QEMU.
built = static_library('clone', sources, dependencies: uses, override_options: ['unity_size=7'] + cool)
clone_lib = declare_dependency(link_with: built, dependencies: uses)
