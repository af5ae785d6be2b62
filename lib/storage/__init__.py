"""Models as safetensors files: arrays as tensors, and everything else as JSON. No pickle."""

from .files import load, save
from .objects import arguments_of, learnt_weights, load_weights, stored

__all__ = ["arguments_of", "learnt_weights", "load", "load_weights", "save", "stored"]
