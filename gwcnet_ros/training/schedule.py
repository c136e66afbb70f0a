"""How long a run is, and its learning rate at each step."""

from math import ceil

from gwcnet_ros.training.recipe import Recipe


class Schedule:
    def __init__(self, recipe: Recipe, pairs: int) -> None:
        self._recipe, batches = recipe, [crop.batch for crop in recipe.turns]
        # As in the paper, an epoch drops the pairs that do not fill a last batch.
        self.epoch_pairs = pairs - pairs % batches[0] or pairs
        pairs_per_step = sum(batches) / len(batches) * (1 - recipe.procedural_share)
        self.epoch_steps = ceil(self.epoch_pairs / pairs_per_step) if pairs else recipe.steps
        self.steps = recipe.epochs * self.epoch_steps or recipe.steps

    def rate_at(self, step: int) -> float:
        recipe = self._recipe
        decay = (1 - step / self.steps) / recipe.decay_share if recipe.decay_share else 1.0
        drops = sum(step // self.epoch_steps >= epoch for epoch in recipe.drop_epochs)
        warmup = (step + 1) / max(recipe.warmup_steps, 1)
        return recipe.learning_rate * min(warmup, 1.0, decay) * recipe.drop_factor**drops

    def validates_after(self, step: int) -> bool:
        return step == self.steps or step % (self._recipe.validate_every or self.epoch_steps) == 0
