# The last stage of the shipped weights: a low rate, on a CPU. Every range must stay in the mix.
version: 1
network: gwcnet-rt
start_from: "???"
procedural_share: 1
steps: 560
learning_rate: 0.0002
warmup_steps: 30
decay_share: 0.9
seed: 6
validate_every: 560
crops:
  - {height: 160, width: 320, disparity_range: 32, batch: 8}
  - {height: 256, width: 512, disparity_range: 96, batch: 4}
  - {height: 192, width: 384, disparity_range: 64, batch: 6}
  - {height: 256, width: 576, disparity_range: 192, batch: 3}
