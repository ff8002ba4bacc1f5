"""The engine: components in tables, systems whose signature is their query, and worlds that run them."""

from .columns import Columns
from .errors import EcotopeError, unknown
from .esper_bridge import Identity
from .fields import Blob, Id, actuator, array, component, gene, named, optional, sensor, state
from .files import read_text, write_atomically
from .maps import text_map
from .scenario import Scenario
from .series import mean, total
from .settings import Settings, read_settings, setting, settings
from .spaces import Grid, Plane, Position, Segment
from .system import Before, Data, Observer, Plugin, System, WorldStep, column_system, system
from .views.arena import Arena
from .views.entity import Entity
from .views.geometry import bearing, direction, length
from .views.layer import Layer
from .views.memory import read_only
from .views.random import Random
from .views.space import Space
from .views.table import Kind
from .world import World

__all__ = [
    "Arena", "Before", "Blob", "Columns", "Data", "EcotopeError", "Entity", "Grid", "Id", "Identity", "Kind", "Layer",
    "Observer", "Plane", "Plugin", "Position", "Random", "Scenario", "Segment", "Settings", "Space", "System", "World",
    "WorldStep", "actuator", "array", "bearing", "column_system", "component", "direction", "gene", "length", "mean",
    "named", "optional", "read_only", "read_settings", "read_text", "sensor", "setting", "settings", "state", "system",
    "text_map", "total", "unknown", "write_atomically",
]  # fmt: skip
