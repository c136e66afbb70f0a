"""Writes the settings into docs/node.md: `make docs`. A test checks that the page is current."""

import re
from pathlib import Path

from gwcnet_ros.ros.launching import LAUNCH_OPTIONS
from gwcnet_ros.settings import NodeSettings

PAGE = Path(__file__).parents[1] / "docs/node.md"


def table(specs):
    rows = ["| Name | Default | Values | Meaning |", "| --- | --- | --- | --- |"]
    for name, spec in specs.items():
        default = str(spec.default).lower() if isinstance(spec.default, bool) else str(spec.default)
        rows.append(
            f"| `{name}`{' (live)' * spec.live} | {default and f'`{default}`'} | {spec.allowed} | {spec.help} |"
        )
    return "\n".join(rows)


def current_page():
    text = PAGE.read_text()
    for marker, specs in (("settings", NodeSettings.specs()), ("launch", LAUNCH_OPTIONS)):
        before, _, after = re.split(f"<!-- /?{marker} -->\n", text)
        text = f"{before}<!-- {marker} -->\n{table(specs)}\n<!-- /{marker} -->\n{after}"
    return text


if __name__ == "__main__":
    PAGE.write_text(current_page())
