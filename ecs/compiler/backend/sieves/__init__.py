"""Vector code for loops over entities: the machine code behind `views.sifting.sift`."""

from .module import Turns, sieves_of

__all__ = ["Turns", "sieves_of"]
