"""What a layer starts as: one number, an array, or the brightness of an image."""

import math
import os
from typing import Any

import numpy as np

from ..errors import at_caller
from .spaces import SpaceSettings


def layer_shape(space: SpaceSettings | None) -> tuple[int, int, float]:
    """Its cells across and down, and how many there are to a unit."""
    assert space is not None
    cell = space.layer_cell
    return math.ceil(space.width / cell), math.ceil(space.height / cell), 1.0 / cell


def number_type(values: Any) -> type:
    return float if np.asarray(values).dtype.kind == "f" else int


def read_image(image: Any, low: float = 0.0, high: float = 1.0) -> np.ndarray:
    """The brightness of an image or its file, indexed `[x, y]`, from `low` for black to `high` for white.

    What is transparent lies on white. An image of 32-bit numbers, such as a TIFF of heights, has no white, so its own
    numbers stand for the brightness.
    """
    from PIL import Image, ImageOps

    if not isinstance(image, Image.Image):
        try:
            with Image.open(image) as file:
                image = ImageOps.exif_transpose(file)
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            reason = getattr(error, "strerror", None) or "it is damaged, too large, or no PNG, JPEG, TIFF, GIF or BMP"
            raise at_caller(f"cannot read the image {image}: {reason}.") from None
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        is_16_bit = image.mode.startswith("I;16")
        brightness = np.asarray(image, float) / (65535 if is_16_bit else 1)
    else:
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        brightness = np.asarray(flat.convert("L"), float) / 255
    return low + (high - low) * brightness.T


def starting_values(name: str, given: Any) -> Any:
    """A number, or a read-only copy of an array."""
    if isinstance(given, os.PathLike) or hasattr(given, "getpixel"):
        given = read_image(given)
    try:
        values = np.asarray(given)
    except ValueError:
        raise at_caller(f"the lines of the layer {name!r} are of different lengths. Make them equal.") from None
    if not values.ndim:
        if values.dtype.kind not in "if" or np.isnan(values):
            fix = " To read an image, pass a Path." if isinstance(given, str) else ""
            raise at_caller(f"the layer {name!r} must start as an int or a float, or an array, not {given!r}.{fix}")
        return values.item()
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        fix = " For a picture, pass its Path or a PIL image." if values.ndim == 3 else ""
        raise at_caller(
            f"the layer {name!r} takes numbers indexed [x, y], not {values.dtype} of the shape {values.shape}.{fix}"
        )
    wrong = np.isnan(values) | np.ma.getmaskarray(given if np.ma.isMaskedArray(given) else values)
    for x, y in np.argwhere(wrong)[:1]:
        raise at_caller(f"the layer {name!r} is missing or NaN at [{x}, {y}]. Fill it in, as np.nan_to_num does.")
    if values.dtype == np.uint64 and values.max(initial=0) >= 2**63:
        raise at_caller(f"the layer {name!r} has an int that does not fit in 64 bits. Make it floats.")
    values = values.astype(number_type(values), order="C")
    values.flags.writeable = False
    return values


def check_shape(name: str, values: Any, space: SpaceSettings | None) -> None:
    shape, wanted = np.shape(values), layer_shape(space)[:2]
    if shape not in ((), wanted):
        fix = "It is indexed [x, y], so pass its .T." if shape[::-1] == wanted else "Resize it, or the space."
        raise at_caller(f"the layer {name!r} has the shape {shape}, and the space has {wanted} cells. {fix}")
