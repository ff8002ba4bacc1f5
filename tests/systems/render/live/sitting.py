"""A scenario with every sort of setting, run as plain Python, and a user who sits at a session."""

import enum
import functools
import json

from ecotope.components import Energy, Look, Position
from ecotope.ecs import Entity, Grid, Kind, Layer, Random, Scenario, component, count, setting, settings, system
from ecotope.systems.render import Session

SIDE = 404
"""Of a frame in which a cell of the warren is 40 pixels wide, after a margin of 2."""

Mood = enum.Enum("Mood", "CALM WILD")


@component
class Temper:
    mood: Mood = Mood.CALM


@settings
class Rabbits:
    count: int = setting(3, min=0, max=9, doc="how many there are at first")
    meal: float = setting(1.0, min=0, doc="energy in a tick")
    birth: float = setting(0.0, min=0, max=1)
    roam: bool = False
    mood: Mood = Mood.CALM
    doom: int = setting(1000, min=0)
    file: str = "names.txt"


@system
def populate(rabbit: Kind, rabbits: Rabbits) -> None:
    for number in range(rabbits.count):
        born = rabbit.spawn(Position(number + 1, 2))
        born.energy.value = 10.0 * number


@system
def live(me: Entity, position: Position, energy: Energy, temper: Temper, rabbits: Rabbits, rng: Random) -> None:
    energy.value += rabbits.meal
    temper.mood = rabbits.mood
    if rabbits.roam:
        position.wander()
    if rng.chance(rabbits.birth):
        me.copy()
        me.kill()
    if me.age >= rabbits.doom:
        raise ValueError("too old")


@system
def graze(position: Position, energy: Energy, grass: Layer) -> None:
    energy.value += grass[position]


warren = Scenario(
    kinds={"rabbit": [Position, Energy, Temper], "stone": [Position]},
    space=Grid(10, 10),
    layers={"grass": 0.0},
    settings=[Rabbits],
    setup=[populate],
    systems=[live, graze],
    series={"mood": count("rabbit.temper.mood")},
    looks={"rabbit": Look("#ff0000", "square"), "grass": Look("#00ff00", low=0, high=5)},
)
plain_warren = functools.partial(warren.world, debug=True)


class User:
    """It knows only what a front end does: the panel, frames and messages. The session begins paused."""

    def __init__(self, source=plain_warren, seed=0, session=None, **options):
        self.session = session or Session(source, seed, **{"paused": True, "folder": None} | options)
        self.pixels()

    @property
    def world(self):
        return self.session.world

    @property
    def widgets(self):
        panel = json.loads(json.dumps(self.session.panel(), allow_nan=False))
        widgets = [widget for section in panel for widget in section["widgets"]]
        assert len({widget["id"] for widget in widgets}) == len(widgets)
        return {widget["id"]: widget for widget in widgets}

    def __getitem__(self, id):
        return self.widgets[id]

    def set(self, control, value=None):
        self.session.act({"control": control, "value": value})

    def press(self, *keys):
        for key in keys:
            self.session.act({"key": key})

    def drag(self, *cells):
        events = ["down", *["move"] * (len(cells) - 1), "up"]
        for event, (x, y) in zip(events, [*cells, cells[-1]], strict=True):
            self.session.act({"pointer": event, "x": 22 + 40 * x, "y": 22 + 40 * y})

    def step(self, ticks=1):
        for _ in range(ticks):
            self.set("step")
            self.session.advance(0.0)

    def pixels(self):
        return self.session.frame((SIDE, SIDE)).paint().image()

    def colour(self, x, y):
        return self.pixels().getpixel((22 + 40 * x, 22 + 40 * y))

    def curve(self, chart, label):
        widget = self[chart]
        return dict(
            zip(widget["x"], next(line["y"] for line in widget["lines"] if line["label"] == label), strict=True)
        )
