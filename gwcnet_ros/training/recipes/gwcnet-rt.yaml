# The first stage of the shipped weights, from scratch.
version: 1
network: gwcnet-rt
procedural_share: 1
scene_reuse: 3
steps: 6000
learning_rate: 0.006
decay_share: 0.5
seed: 1
# Small crops learn fastest; the others teach wide context and other ranges.
crops:
  - {height: 128, width: 288, disparity_range: 96, batch: 4, steps: 4}
  - {height: 160, width: 448, disparity_range: 192, batch: 2}
  - {height: 224, width: 320, disparity_range: 64, batch: 2}
  - {height: 128, width: 288, disparity_range: 96, batch: 4, steps: 3}
  - {height: 192, width: 384, disparity_range: 128, batch: 2}
  - {height: 128, width: 192, disparity_range: 32, batch: 5}
