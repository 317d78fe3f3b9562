control_sources = files(
  'clone_command.cc',
  'disk_copies.cc',
  'qemu_options.cc',
  'qmp.cc',
  'receive_queues.cc',
  'snapshot.cc',
  'snapshot_writer.cc',
)
uses = ['core', 'core/process', 'core/rpc', 'runtime/lab']
