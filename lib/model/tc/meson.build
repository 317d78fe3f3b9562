control_sources = files('netem.cc', 'tc_script.cc', 'tc_units.cc')
uses = ['core']
