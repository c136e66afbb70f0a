# Adapts the shipped weights to your own pairs, in under 10 minutes on two recent cores. Give them with --data.
version: 1
network: ""
start_from: gwcnet-rt
# Scenes keep what labelled pairs rarely show: poles, blank views, covered lenses.
procedural_share: 0.25
augment: true
crops:
  - {height: 160, width: 480, disparity_range: 192, batch: 2}
  - {height: 128, width: 320, disparity_range: 96, batch: 4}
steps: 3000
learning_rate: 0.002
decay_share: 0.9
seed: 100
