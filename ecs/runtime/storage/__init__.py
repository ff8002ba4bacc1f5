"""Besides the views, the only code that knows how an arena's memory is laid out."""

from . import blobs, clocks
from .arenas import Storage, blob_floats, check_layers
from .digest import digest
from .lanes import Lanes
from .links import join, read_links

__all__ = ["Lanes", "Storage", "blob_floats", "blobs", "check_layers", "clocks", "digest", "join", "read_links"]
