# A stage of the shipped weights, on a CPU. Every range must stay in the mix, and large crops keep rooms right.
version: 1
network: gwcnet-rt
start_from: "???"
procedural_share: 1
scene_reuse: 3
freeze_norms: true
steps: 18000
learning_rate: 0.0007
decay_share: 0.7
seed: 10
save_every: 1000
validate_every: 6000
crops:
  - {height: 224, width: 512, disparity_range: 96, batch: 3}
  - {height: 192, width: 576, disparity_range: 192, batch: 2}
  - {height: 320, width: 448, disparity_range: 64, batch: 2}
  - {height: 160, width: 448, disparity_range: 96, batch: 4}
  - {height: 224, width: 640, disparity_range: 160, batch: 2}
  - {height: 160, width: 320, disparity_range: 32, batch: 5}
  - {height: 192, width: 512, disparity_range: 64, batch: 3}
