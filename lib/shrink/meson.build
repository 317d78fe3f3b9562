sources = files(
  'account.cc',
  'impairments.cc',
  'inquiry.cc',
  'reducer.cc',
  'search.cc',
  'sweep.cc',
  'test_runner.cc',
)
uses = [agent_lib, journal_lib]
# Its time goes to the user's test.
built = static_library('shrink', sources, dependencies: uses, override_options: ['unity_size=7', 'optimization=0'])
shrink_lib = declare_dependency(link_with: built, dependencies: uses)
