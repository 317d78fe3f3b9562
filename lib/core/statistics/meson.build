sources = files('estimate.cc', 'histogram.cc', 'hypothesis_tests.cc', 'mean_comparison.cc')
uses = ['core']
