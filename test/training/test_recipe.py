import pytest

from gwcnet_ros.errors import SettingError
from gwcnet_ros.training.recipe import load_recipe, shipped_recipes
from gwcnet_ros.training.schedule import Schedule


def test_the_scene_flow_recipe_is_the_papers():
    recipe = load_recipe("sceneflow", ["data=/d"])
    schedule, (crop,) = Schedule(recipe, 35454), recipe.crops
    assert (crop.height, crop.width, crop.disparity_range, crop.batch) == (256, 512, 192, 16)
    assert (recipe.optimiser, recipe.max_gradient_norm, recipe.augment, recipe.precision) == ("adam", 0, False, "fp32")
    assert schedule.steps == 16 * 2215
    expected = [1e-3] * 10 + [5e-4] * 2 + [2.5e-4] * 2 + [1.25e-4] * 2
    assert [schedule.rate_at(2215 * epoch) for epoch in range(16)] == expected
    assert [schedule.rate_at(2215 * epoch + 2214) for epoch in range(16)] == expected


@pytest.mark.parametrize(("name", "network"), [("kitti2012", "gwcnet-gc"), ("kitti2015", "gwcnet-g")])
def test_the_kitti_recipes_are_the_papers(name, network):
    with pytest.raises(SettingError, match="--start-from"):
        load_recipe(name, ["data=/d"])
    recipe = load_recipe(name, ["data=/d", "start_from=a.pt"])
    schedule = Schedule(recipe, 180)
    assert (recipe.network, schedule.steps, recipe.crops) == (
        network,
        3300,
        load_recipe("sceneflow", ["data=/d"]).crops,
    )
    assert [schedule.rate_at(step) for step in (0, 2199, 2200, 3299)] == pytest.approx([1e-3, 1e-3, 1e-4, 1e-4])


def test_a_rate_warms_up_and_decays():
    recipe = load_recipe("gwcnet-rt", ["steps=100", "warmup_steps=10", "decay_share=0.5", "learning_rate=1e-2"])
    rates = [Schedule(recipe, 0).rate_at(step) for step in (0, 9, 50, 75, 99)]
    assert rates == pytest.approx([0.001, 0.01, 0.01, 0.005, 0.0002])


def test_help_names_every_shipped_recipe(capsys):
    from gwcnet_ros.cli.main import main

    with pytest.raises(SystemExit):
        main(["train", "--help"])
    text = "".join(capsys.readouterr().out.split())
    assert [name for name in shipped_recipes() if name not in text] == []


def test_dotted_overrides_reach_into_mappings_and_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = load_recipe("finetune", ["crops.batch=8", "network_options.groups=1", "data=[a, {path: b, repeat: 3}]"])
    assert ({crop.batch for crop in recipe.crops}, recipe.network_options) == ({8}, {"groups": 1})
    assert [(source.path, source.repeat) for source in recipe.data] == [(f"{tmp_path}/a", 1), (f"{tmp_path}/b", 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_reads_the_same_from_any_editor(tmp_path, encoding):
    text = shipped_recipes()["gwcnet-rt"].read_text().replace("\n", "\r\n")
    (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
    assert load_recipe(str(tmp_path / "mine.yaml"), []) == load_recipe("gwcnet-rt", [])


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("step=5", "Try: steps"),
        ("steps", "key=value"),
        ("steps=-1", "`steps` must be a whole number from 1 up"),
        ("version=2", "`version`"),
        ("crops=5", "`crops` holds 5"),
        ("steps.a=5", "`steps` holds"),
        ("crops=[{batch: 1, batch: 2}]", "duplicate key batch"),
        ("seed=[", "not valid YAML"),
        ("data=/d", "would go unused"),
        ("data=[{repeat: 2}]", "needs a `path`"),
        ("procedural_share=0.5", "--data"),
        ("epochs=3", "no epochs"),
        ("drop_epochs=[soon]", "`drop_epochs` must be"),
    ],
)
def test_bad_recipes_name_the_cause(override, cause):
    with pytest.raises(SettingError, match=cause):
        load_recipe("gwcnet-rt", [override])
