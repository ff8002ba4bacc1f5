"""The built-in systems, one job a file, with their settings. None imports another. `papers/` has the papers' own."""

from .ageing import Ageing, die_of_age
from .bodies import Build, Heredity, Upkeep, build_bodies, disinherit, pay_for_body
from .brain import Learning, Migration, learn, migrate, send, think
from .collision import block_at_walls, move_if_empty, move_if_room, separate_discs, slide_along_walls
from .driving import Driving, drive
from .ending import Ending, stop_when_gone
from .energy import Exertion, Metabolism, metabolise, pay_for_motion, starve
from .feeding import Diet, Grazing, eat_nearest, eat_nearest_if, graze
from .groups import combined
from .layers import (
    Antennae,
    Fading,
    Marking,
    Regrowth,
    Spreading,
    fade,
    leave_mark,
    regrow,
    sense_layer,
    sense_layer_window,
    spread,
)
from .movement import (
    Agility,
    Friction,
    Inertia,
    Pace,
    accelerate,
    move,
    slow_down,
    turn_and_go,
    turn_and_go_by_body,
    walk,
    wander,
)
from .noise import Noise, blur_inputs, blur_outputs
from .papers.collision import Contact, bump, devour, eat, feed
from .papers.effort import Effort, pay_for_steps
from .papers.hunger import Appetite, grow_hungry
from .papers.movement import Steering, move_on_grid, steer, tally_choices
from .papers.reproduction import Breeding, reproduce, reproduce_if_hungry
from .papers.rewards import Caution, reward_caution
from .papers.sensing import Sight, look_ahead, note_what_is_ahead, see_kin, see_nearest, see_rays
from .rangefinders import Rangefinders, cast_rays, find_ranges
from .recording import Record
from .reproduction import (
    Courtship,
    Fertility,
    Ripeness,
    breed_by_chance,
    endow,
    mate_when_fed,
    split_by_chance,
    split_when_fed,
)
from .rewards import Curiosity, Health, reward_exploring, reward_health
from .sensing import (
    Feeling,
    FieldOfView,
    Vision,
    feel_energy,
    sense_nearest,
    sense_nearest_by_body,
    sense_nearest_if,
    sense_sectors,
    sense_sectors_if,
    sense_window,
    sense_window_if,
)
from .spawning import Growth, Population, face_anywhere, populate, replenish, sprout
from .species import Census, genetic_distance, with_species
from .walls import border_cells, border_walls, raise_walls

__all__ = [
    "Ageing", "Agility", "Antennae", "Appetite", "Breeding", "Build", "Caution", "Census", "Contact", "Courtship",
    "Curiosity", "Diet", "Driving", "Effort", "Ending", "Exertion", "Fading", "Feeling", "Fertility", "FieldOfView",
    "Friction", "Grazing", "Growth", "Health", "Heredity", "Inertia", "Learning", "Marking", "Metabolism", "Migration",
    "Noise", "Pace", "Population", "Rangefinders", "Record", "Regrowth", "Ripeness", "Sight", "Spreading", "Steering",
    "Upkeep", "Vision", "accelerate", "block_at_walls", "blur_inputs", "blur_outputs", "border_cells", "border_walls",
    "breed_by_chance", "build_bodies", "bump", "cast_rays", "combined", "devour", "die_of_age", "disinherit", "drive",
    "eat", "eat_nearest", "eat_nearest_if", "endow", "face_anywhere", "fade", "feed", "feel_energy", "find_ranges",
    "genetic_distance", "graze", "grow_hungry", "learn", "leave_mark", "look_ahead", "mate_when_fed", "metabolise",
    "migrate", "move", "move_if_empty", "move_if_room", "move_on_grid", "note_what_is_ahead", "pay_for_body",
    "pay_for_motion", "pay_for_steps", "populate", "raise_walls", "regrow", "replenish", "reproduce",
    "reproduce_if_hungry", "reward_caution", "reward_exploring", "reward_health", "see_kin", "see_nearest", "see_rays",
    "send", "sense_layer", "sense_layer_window", "sense_nearest", "sense_nearest_by_body", "sense_nearest_if",
    "sense_sectors", "sense_sectors_if", "sense_window", "sense_window_if", "separate_discs", "slide_along_walls",
    "slow_down", "split_by_chance", "split_when_fed", "spread", "sprout", "starve", "steer", "stop_when_gone",
    "tally_choices", "think", "turn_and_go", "turn_and_go_by_body", "walk", "wander", "with_species",
]  # fmt: skip
