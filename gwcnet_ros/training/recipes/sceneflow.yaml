# The paper's Scene Flow run. Give the dataset with --data.
version: 1
network: gwcnet-gc
holdout: paper
max_validation_pairs: 0
expected_pairs: 35454
expected_validation_pairs: 4370
crops:
  - {height: 256, width: 512, disparity_range: 192, batch: 16}
epochs: 16
optimiser: adam
learning_rate: 0.001
warmup_steps: 0
decay_share: 0
drop_epochs: [10, 12, 14]
drop_factor: 0.5
weight_decay: 0
max_gradient_norm: 0
seed: 1
validate_every: 0
