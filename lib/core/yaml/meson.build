sources = files('command_reader.cc', 'input_values.cc', 'placeholders.cc', 'yaml_bounds.cc', 'yaml_file.cc')
uses = ['core']
libraries = [yaml]
