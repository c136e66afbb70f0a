"""The networks that can be trained, by name."""

from typing import Any

from gwcnet_ros.errors import SettingError
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.fine import FineConfig, FineGwcNet
from gwcnet_ros.network.paper import GwcNet, PaperConfig
from gwcnet_ros.network.realtime import RealtimeConfig, RealtimeGwcNet

Config = PaperConfig | RealtimeConfig
# Checkpoints store these keys.
ARCHITECTURES: dict[str, type[Config]] = {"paper": PaperConfig, "realtime": RealtimeConfig, "fine": FineConfig}
VARIANTS: dict[str, Config] = {
    "gwcnet-rt": RealtimeConfig(),
    "gwcnet-hd": FineConfig(),
    "gwcnet-g": PaperConfig(concat_channels=0),
    "gwcnet-gc": PaperConfig(concat_channels=12),
    "gwcnet-cat": PaperConfig(groups=0, concat_channels=32),
    "gwcnet-g-base": PaperConfig(concat_channels=0, hourglasses=0),
    "gwcnet-gc-base": PaperConfig(concat_channels=12, hourglasses=0),
    "gwcnet-cat-base": PaperConfig(groups=0, concat_channels=32, hourglasses=0),
}


def build_network(config: Config) -> StereoNetwork:
    if isinstance(config, FineConfig):
        return FineGwcNet(config)
    return GwcNet(config) if isinstance(config, PaperConfig) else RealtimeGwcNet(config)


def build_variant(name: str, options: dict[str, Any] | None = None) -> StereoNetwork:
    if name not in VARIANTS:
        raise SettingError(f"Unknown network '{name}'; choose one of {', '.join(VARIANTS)}.")
    return build_network(VARIANTS[name].from_values(vars(VARIANTS[name]) | (options or {})))
