sources = files('csv_file.cc', 'foreign_file.cc', 'input_file.cc', 'output_file.cc', 'text_file.cc')
uses = ['core']
libraries = [crypto]
