"""The score of prey that keep a threat in sight and at a distance."""

from ...components import Nearest, Score, Target
from ...ecs import setting, settings, system


@settings
class Caution:
    living: float = setting(0.01, doc="score for each tick alive")
    watching: float = setting(1.0, doc="score for a tick with a threat in sight but not too near")
    danger: float = setting(60.0, min=0, doc="a threat seen nearer than this costs `penalty - relief * distance`")
    penalty: float = 25.0
    relief: float = 0.25


@system
def reward_caution(nearest: Nearest, target: Target, score: Score, caution: Caution) -> None:
    score.value += caution.living
    if target.id:
        too_near = nearest.distance < caution.danger
        score.value += caution.relief * nearest.distance - caution.penalty if too_near else caution.watching
