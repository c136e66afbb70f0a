# What `gwcnet adapt` runs on the pairs that it has labelled.
version: 1
network: ""
start_from: gwcnet-rt
holdout: none
# The teacher's labels repeat its own blind spots, and the scenes keep those from growing.
procedural_share: 0.35
augment: true
freeze_norms: true
crops:
  - {height: 192, width: 512, disparity_range: 192, batch: 2}
  - {height: 160, width: 448, disparity_range: 96, batch: 3, steps: 3}
steps: 1200
learning_rate: 0.0007
decay_share: 0.9
seed: 200
save_every: 200
