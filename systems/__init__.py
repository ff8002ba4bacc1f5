"""The built-in systems, one job a file, with their settings. None imports another."""

from .brain import Learning, learn, think
from .driving import Driving, drive
from .ending import Ending, stop_when_gone
from .energy import Metabolism, metabolise, starve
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
from .reproduction import Fertility
from .rewards import Curiosity, Health, reward_exploring, reward_health
from .sensing import Feeling, feel_energy
from .walls import raise_walls

__all__ = [
    "Appetite", "Breeding", "Caution", "Contact", "Curiosity", "Driving", "Effort", "Ending", "Feeling", "Fertility",
    "Health", "Learning", "Metabolism", "Noise", "Rangefinders", "Record", "Sight", "Steering", "blur_inputs",
    "blur_outputs", "bump", "cast_rays", "devour", "drive", "eat", "feed", "feel_energy", "find_ranges", "grow_hungry",
    "learn", "look_ahead", "metabolise", "move_on_grid", "note_what_is_ahead", "pay_for_steps", "raise_walls",
    "reproduce", "reproduce_if_hungry", "reward_caution", "reward_exploring", "reward_health", "see_kin", "see_nearest",
    "see_rays", "starve", "steer", "stop_when_gone", "tally_choices", "think",
]  # fmt: skip
