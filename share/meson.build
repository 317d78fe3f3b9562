# What is installed beside the two programs.
prefix = get_option('prefix')
docs_folder = get_option('datadir') / 'doc/linksmith'
places = {
  'PROGRAM': prefix / get_option('bindir') / 'linksmith',
  'DATA': prefix / data_folder,
  'DOCS': prefix / docs_folder,
  'BOX': '/etc/linksmith/box.yaml',
}

foreach folder : ['configs', 'guest', 'patterns']
  install_subdir('..' / folder, install_dir: data_folder, exclude_files: 'README.md')
endforeach
install_data('topology.schema.json', install_dir: data_folder)
install_subdir('../docs', install_dir: docs_folder)
install_data('../README.md', '../CHANGELOG.md', '../CONTRIBUTING.md', install_dir: docs_folder)
install_data('../patterns/README.md', install_dir: docs_folder / 'patterns')
install_data('completion.bash', rename: 'linksmith', install_dir: get_option('datadir') / 'bash-completion/completions')
configure_file(
  input: 'linksmith.service.in',
  output: 'linksmith.service',
  configuration: places,
  install_dir: 'lib/systemd/system',
)

configure_file(input: 'apparmor-profile.in', output: 'apparmor-profile', configuration: places, install_dir: data_folder)

install_man('linksmith-agent.1')
manual_ending = configure_file(input: 'manual-ending.1.in', output: 'manual-ending.1', configuration: places)
custom_target(
  output: 'linksmith.1',
  command: [find_program('manual'), linksmith, manual_ending],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
