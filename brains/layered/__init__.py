"""Brains made of layers. `Dense` is the simplest of them."""

from .family import Layered
from .layers import GRU, LSTM, Conv, Linear, Only, Pool, Recurrent, Sample, Strongest, Take

__all__ = ["GRU", "LSTM", "Conv", "Layered", "Linear", "Only", "Pool", "Recurrent", "Sample", "Strongest", "Take"]
