"""Randomness that comes from content, never from position or global state."""

import hashlib
import json

import numpy as np


def digest(*content: object) -> str:
    """A name for any JSON-like content; equal content gives an equal name on every machine."""
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def stream(*content: object) -> np.random.Generator:
    """The random stream that belongs to this content."""
    return np.random.default_rng(int(digest(*content), 16))
