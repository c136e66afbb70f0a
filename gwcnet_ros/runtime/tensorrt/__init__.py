"""The parts of the TensorRT back end. Each is given the `tensorrt` and CUDA modules, so that others can stand in."""
