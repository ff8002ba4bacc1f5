"""The engine: components in tables, systems whose signature is their query, and worlds that run them."""

from .errors import EcotopeError, unknown
from .files import CannotSave, read_text, write_atomically
from .model.components import Blob, Id, actuator, array, component, from_mate, named, optional, per_life, sensor, state
from .model.genes import gene
from .model.groups import Settings, read_settings, setting, settings
from .model.layers import read_image
from .model.loading import add_links, spawn_graph, spawn_table
from .model.relations import Relation
from .model.series import count, maximum, mean, minimum, quantile, total
from .model.spaces import Grid, Plane, Position, Segment
from .model.systems import Before, Data, System, column_system, system, together
from .model.text_map import text_map
from .runtime.columns import Columns
from .runtime.esper.bridge import Identity
from .scenario import Scenario
from .steps import Observer, Plugin, WorldStep
from .views.arena import Arena
from .views.entity import Entity
from .views.kind import Kind
from .views.memory import read_only
from .views.random import Random
from .views.space.geometry import bearing, direction, length
from .views.space.layer import Layer
from .views.space.links import Links
from .views.space.places import Space
from .world import World

__all__ = [
    "Arena", "Before", "Blob", "CannotSave", "Columns", "Data", "EcotopeError", "Entity", "Grid", "Id", "Identity",
    "Kind", "Layer", "Links", "Observer", "Plane", "Plugin", "Position", "Random", "Relation", "Scenario", "Segment",
    "Settings", "Space", "System", "World", "WorldStep", "actuator", "add_links", "array", "bearing", "column_system",
    "component", "count", "direction", "from_mate", "gene", "length", "maximum", "mean", "minimum", "named", "optional",
    "per_life", "quantile", "read_image", "read_only", "read_settings", "read_text", "sensor", "setting", "settings",
    "spawn_graph", "spawn_table", "state", "system", "text_map", "together", "total", "unknown", "write_atomically",
]  # fmt: skip
