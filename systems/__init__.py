"""The built-in systems, one job a file, with their settings. None imports another."""

from .brain import Learning, learn, think
from .collision import Contact, bump, devour, eat, feed
from .driving import Driving, drive
from .effort import Effort, pay_for_steps
from .ending import Ending, stop_when_gone
from .energy import Metabolism, metabolise, starve
from .exploring import Curiosity, reward_exploring
from .hunger import Appetite, grow_hungry
from .movement import Steering, move_on_grid, steer, tally_choices
from .noise import Noise, blur_inputs, blur_outputs
from .rangefinders import Rangefinders, cast_rays, find_ranges
from .recording import Record
from .reproduction import Breeding, Fertility, reproduce, reproduce_if_hungry
from .rewards import Caution, Health, reward_caution, reward_health
from .sensing import Feeling, Sight, feel_energy, look_ahead, note_what_is_ahead, see_kin, see_nearest, see_rays
from .walls import raise_walls

__all__ = [
    "Appetite", "Breeding", "Caution", "Contact", "Curiosity", "Driving", "Effort", "Ending", "Feeling", "Fertility",
    "Health", "Learning", "Metabolism", "Noise", "Rangefinders", "Record", "Sight", "Steering", "blur_inputs",
    "blur_outputs", "bump", "cast_rays", "devour", "drive", "eat", "feed", "feel_energy", "find_ranges", "grow_hungry",
    "learn", "look_ahead", "metabolise", "move_on_grid", "note_what_is_ahead", "pay_for_steps", "raise_walls",
    "reproduce", "reproduce_if_hungry", "reward_caution", "reward_exploring", "reward_health", "see_kin", "see_nearest",
    "see_rays", "starve", "steer", "stop_when_gone", "tally_choices", "think",
]  # fmt: skip
