version: 1
network: gwcnet-rt
network_options:
  feature_widths:
  - 4
  - 8
  - 8
  - 8
  volume_widths:
  - 4
  - 4
  - 4
  refine_width: 4
  group_channels: 4
start_from: ''
data: []
validation: []
holdout: auto
max_validation_pairs: 200
expected_pairs: 0
expected_validation_pairs: 0
procedural_share: 1.0
scene_reuse: 3
augment: false
crops:
- height: 64
  width: 128
  disparity_range: 32
  batch: 2
  steps: 1
steps: 62
epochs: 0
optimiser: muon
learning_rate: 0.006
warmup_steps: 5
decay_share: 0.5
drop_epochs: []
drop_factor: 0.5
weight_decay: 0.02
max_gradient_norm: 2.0
precision: fp32
accumulate: 1
seed: 1
save_every: 500
validate_every: 500
