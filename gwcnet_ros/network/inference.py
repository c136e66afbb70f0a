"""A network in the form in which it is run or exported."""

import copy

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from gwcnet_ros.network.base import StereoNetwork


def for_inference(network: StereoNetwork, half: bool = False) -> StereoNetwork:
    """A copy without batch norms. With `half`, convolutions run in FP16 and the read-out stays in FP32."""
    network = copy.deepcopy(network).eval()
    _fold_norms(network)
    network.streamline()
    if half:
        kept = {layer: copy.deepcopy(layer.state_dict()) for layer in network.float_layers()}
        network.half()
        for layer, state in kept.items():
            layer.float().load_state_dict(state)
    return network


def _fold_norms(network: StereoNetwork) -> None:
    for block in network.modules():
        match list(block) if isinstance(block, nn.Sequential) else []:
            case [
                nn.Conv2d() | nn.Conv3d() | nn.ConvTranspose3d() as conv,
                nn.BatchNorm2d() | nn.BatchNorm3d() as norm,
                *_,
            ]:
                block.add_module("0", fuse_conv_bn_eval(conv, norm, transpose=conv.transposed))
                block.add_module("1", nn.Identity())
