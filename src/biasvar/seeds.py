"""Randomness that comes from content, never from position or global state."""

import hashlib
import json

import numpy as np

_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)


def digest(*content: object) -> str:
    """A name for any JSON-like content; equal content gives an equal name on every machine."""
    return hashlib.blake2b(_JSON.encode(content).encode(), digest_size=16).hexdigest()


def stream(*content: object) -> np.random.Generator:
    """The random stream that belongs to this content."""
    return np.random.Generator(np.random.PCG64(int(digest(*content), 16)))
