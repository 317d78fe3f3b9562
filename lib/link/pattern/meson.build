sources = files(
  'cursor.cc',
  'distribution.cc',
  'drift_profile.cc',
  'effect.cc',
  'generators.cc',
  'loss_model.cc',
  'pattern.cc',
)
uses = ['core']
