# The paper's KITTI 2015 fine-tune. Give the dataset with --data, and Scene Flow weights with --start-from.
version: 1
network: gwcnet-g
start_from: "???"
holdout: paper
expected_pairs: 180
expected_validation_pairs: 20
crops:
  - {height: 256, width: 512, disparity_range: 192, batch: 16}
epochs: 300
optimiser: adam
learning_rate: 0.001
warmup_steps: 0
decay_share: 0
drop_epochs: [200]
drop_factor: 0.1
weight_decay: 0
max_gradient_norm: 0
seed: 1
validate_every: 0
