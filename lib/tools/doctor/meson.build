control_sources = files('cpu_findings.cc', 'finding.cc', 'nic_findings.cc', 'poll_gaps.cc')
uses = ['core', 'io/port', 'report']
