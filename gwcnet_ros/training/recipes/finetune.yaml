# Adapts the shipped weights to your own pairs, in under 10 minutes on two recent cores. Give them with --data.
version: 1
network: ""
start_from: gwcnet-rt
# Scenes keep what labelled pairs rarely show: poles, blank views, covered lenses.
procedural_share: 0.35
augment: true
freeze_norms: true
crops:
  - {height: 192, width: 512, disparity_range: 192, batch: 2}
  - {height: 128, width: 384, disparity_range: 96, batch: 4, steps: 3}
steps: 1500
learning_rate: 0.001
decay_share: 0.9
seed: 100
