"""The developmental encoding of Tsokov, Lazarova and Aleksieva-Petrova."""

from .family import Developmental

__all__ = ["Developmental"]
