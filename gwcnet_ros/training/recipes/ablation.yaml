# A narrow Base network, to compare cost volumes on a CPU. The manual gives the overrides for each.
version: 1
network: gwcnet-g-base
network_options: {feature_width: 8, volume_width: 8, groups: 10}
procedural_share: 1
crops:
  - {height: 64, width: 160, disparity_range: 48, batch: 4}
steps: 1600
optimiser: adam
learning_rate: 0.002
decay_share: 0.4
seed: 1
validate_every: 800
