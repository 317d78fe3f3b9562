sources = files('lateness.cc', 'run_result.cc')
uses = ['core', 'link', 'model/topology']
