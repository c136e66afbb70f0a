# The main stage of the shipped weights. It is sized for one GPU and --workers 14.
version: 1
network: gwcnet-rt
procedural_share: 1
scene_reuse: 7
steps: 74500
learning_rate: 0.004
decay_share: 0.75
precision: fp16
seed: 3
save_every: 1400
validate_every: 74500
crops:
  - {height: 256, width: 512, disparity_range: 96, batch: 12, steps: 2}
  - {height: 320, width: 640, disparity_range: 192, batch: 7, steps: 2}
  - {height: 384, width: 512, disparity_range: 64, batch: 8}
  - {height: 256, width: 640, disparity_range: 128, batch: 9}
  - {height: 160, width: 320, disparity_range: 32, batch: 21}
