"""Frames as JPEG. A crowd makes large ones, slow to encode, send and decode, so while it moves it gets drafts."""

import io
import math

from ...systems.render.live.stage import Frame

_CROWDED, _SPARSE = 400_000, 30_000  # bytes of a fine picture, and of a draft
_MOST_DRAFT_PIXELS = 750_000


class Pictures:
    """Those of one page."""

    def __init__(self) -> None:
        self.is_draft = self._is_crowded = False

    def plan(self, size: tuple[int, int], is_moving: bool) -> tuple[int, int]:
        """Decides whether the next `is_draft`, and gives its size."""
        self.is_draft = is_moving and self._is_crowded
        scale = min(math.sqrt(_MOST_DRAFT_PIXELS / math.prod(size)), 1) if self.is_draft else 1
        return round(size[0] * scale), round(size[1] * scale)

    def encode(self, frame: Frame, is_draft: bool) -> bytes:
        """Colour keeps its full resolution, or small creatures would turn grey."""
        frame.paint().image().save(contents := io.BytesIO(), "JPEG", quality=55 if is_draft else 88, subsampling=0)
        self._is_crowded = contents.tell() > (_SPARSE if is_draft else _CROWDED)
        return contents.getvalue()
