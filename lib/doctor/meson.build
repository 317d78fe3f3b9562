sources = files('cpu_findings.cc', 'finding.cc', 'nic_findings.cc', 'poll_gaps.cc')
uses = [report_lib]
built = static_library('doctor', sources, dependencies: uses)
doctor_lib = declare_dependency(link_with: built, dependencies: uses)
