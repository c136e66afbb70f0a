"""Writes the settings into the manual: `make docs`. A test checks that its pages are current."""

import re
from pathlib import Path

from gwcnet_ros.ros.launch.plan import LAUNCH_OPTIONS
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.training.recipe import Crop, Recipe

DOCS = Path(__file__).parents[1] / "docs"
TABLES = {
    DOCS / "node.md": {"settings": NodeSettings.specs(), "launch": LAUNCH_OPTIONS},
    DOCS / "training.md": {"recipe": Recipe.specs(), "crop": Crop.specs()},
}


def table(specs):
    rows = ["| Name | Default | Values | Meaning |", "| --- | --- | --- | --- |"]
    for name, spec in specs.items():
        default = str(spec.default).lower() if isinstance(spec.default, bool) else str(spec.default)
        rows.append(
            f"| `{name}`{' (live)' * spec.live} | {default and f'`{default}`'} | {spec.allowed} | {spec.help} |"
        )
    return "\n".join(rows)


def current_page(page):
    text = page.read_text()
    for marker, specs in TABLES[page].items():
        before, _, after = re.split(f"<!-- /?{marker} -->\n", text)
        text = f"{before}<!-- {marker} -->\n{table(specs)}\n<!-- /{marker} -->\n{after}"
    return text


if __name__ == "__main__":
    for page in TABLES:
        page.write_text(current_page(page))
