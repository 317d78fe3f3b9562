sources = files('csv_file.cc', 'file_type.cc', 'input_file.cc', 'output_file.cc', 'text_file.cc')
uses = ['core']
libraries = [crypto]
