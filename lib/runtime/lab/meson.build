control_sources = files(
  'builder.cc',
  'guest_scripts.cc',
  'guest_shell.cc',
  'guests.cc',
  'lab.cc',
  'lab_init.cc',
  'lab_plan.cc',
  'netlink.cc',
  'node_entry.cc',
  'node_settings.cc',
  'paths.cc',
  'qemu_command.cc',
  'services.cc',
  'spawn.cc',
  'traffic.cc',
)
uses = ['core', 'core/files', 'core/process', 'link/packet', 'link', 'model/topology', 'io/port']
libraries = [idn2, mnl, nftables]
