# Adds the fine pass to the shipped weights, and trains it and the fusion.
version: 1
network: gwcnet-hd
start_from: gwcnet-rt
procedural_share: 1
freeze_norms: true
steps: 8000
learning_rate: 0.001
decay_share: 0.7
seed: 20
save_every: 250
validate_every: 8000
crops:
  - {height: 160, width: 320, disparity_range: 64, batch: 2}
  - {height: 192, width: 416, disparity_range: 96, batch: 1}
  - {height: 128, width: 256, disparity_range: 32, batch: 3}
  - {height: 128, width: 448, disparity_range: 192, batch: 1}
  - {height: 224, width: 384, disparity_range: 64, batch: 1}
