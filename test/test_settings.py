import pytest
import reference_table
from hypothesis import given
from hypothesis import strategies as st

from gwcnet_ros.errors import SettingError
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams.outputs import OUTPUTS

SPECS = NodeSettings.specs()


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("max_depth", 12, 12.0),
        ("max_depth", " 1e1 ", 10.0),
        ("disparity_range", 128.0, 128),
        ("frame_id", 12, "12"),
        ("use_color", "False", False),
        ("align_corners", True, "true"),
        ("backend", "OpenVINO", "openvino"),
    ],
)
def test_values_take_the_settings_own_type(name, typed, value):
    stored = getattr(NodeSettings(**{name: typed}), name)
    assert (stored, type(stored)) == (value, type(value))


@pytest.mark.parametrize(
    "values",
    [
        {"baseline": "0,1"},
        {"baseline": "nan"},
        {"threads": 1.5},
        {"threads": True},
        {"use_color": "maybe"},
        {"max_depth": 1, "min_depth": 2},
    ],
)
def test_bad_values_are_refused_by_name(values):
    with pytest.raises(SettingError, match=next(iter(values))):
        NodeSettings(**values)


@given(st.sampled_from(sorted(SPECS)), st.text() | st.floats() | st.integers() | st.booleans() | st.none())
def test_any_value_is_refused_or_is_stable_under_a_second_check(name, value):
    try:
        checked = SPECS[name].check(name, value)
    except SettingError:
        return
    assert type(checked) is type(SPECS[name].default)
    assert SPECS[name].check(name, checked) == checked


def test_the_manual_lists_every_setting_and_topic():
    for page in reference_table.TABLES:
        assert page.read_text() == reference_table.current_page(page), "run `make docs`"
    assert [topic for topic in OUTPUTS if f"`{topic}`" not in (reference_table.DOCS / "node.md").read_text()] == []
