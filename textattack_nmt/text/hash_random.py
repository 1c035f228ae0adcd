"""Deterministic random draws that are cheap to seed."""

from collections.abc import Sequence

import xxhash


class HashRandom:
    """Draws from the 128 bits of one hash. Seeding a generator for each word would cost more than the noise."""

    __slots__ = ("state",)

    def __init__(self, key: bytes, counter: int) -> None:
        self.state = xxhash.xxh3_128_intdigest(key, counter)

    def randrange(self, stop: int) -> int:
        self.state, value = divmod(self.state, stop)
        return value

    def choice[T](self, items: Sequence[T]) -> T:
        self.state, index = divmod(self.state, len(items))
        return items[index]

    def random(self) -> float:
        """Return a multiple of 2**-20 in [0, 1)."""
        self.state, value = divmod(self.state, 1 << 20)
        return value / (1 << 20)
