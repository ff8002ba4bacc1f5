from .errors import EcotopeError, read_text, unknown
from .settings import setting, settings

__all__ = ["EcotopeError", "read_text", "setting", "settings", "unknown"]
