"""Keeps chance at import from counting as a difference between the sides.

Fresh workers are forks of one import, so whatever that drew would repeat in all of a side's processes.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ._imports import when_imported

_SEED = 0x5EED


class _Generator:
    """The global generator of `random` or `numpy.random`, seeded until `release`."""

    def __init__(self, module: Any) -> None:
        self._module, self._seed, self._is_the_providers = module, module.seed, False
        module.seed(_SEED)
        module.seed = self._note_seed

    def _note_seed(self, *arguments: Any, **keywords: Any) -> None:
        self._is_the_providers = True
        self._seed(*arguments, **keywords)

    def release(self) -> None:
        self._module.seed = self._seed
        if not self._is_the_providers:
            self._seed()


@contextmanager
def alike_on_both_sides() -> Iterator[None]:
    """Afterwards each process draws its own numbers, unless the provider has chosen a seed."""
    releases: list[Callable[[], None]] = [_Generator(random).release]
    is_importing = True

    def seed_numpy(module: Any) -> None:
        if is_importing:
            releases.append(_Generator(module).release)
            entropy, owner = module.bit_generator.randbits, module.bit_generator  # of default_rng()
            owner.randbits = random.Random(_SEED).getrandbits
            releases.append(lambda: setattr(owner, "randbits", entropy))

    def seed_torch(torch: Any) -> None:
        generator = getattr(torch, "default_generator", None)
        if is_importing and generator is not None:
            generator.manual_seed(_SEED)
            releases.append(lambda: generator.seed() if generator.initial_seed() == _SEED else None)

    when_imported("numpy.random", seed_numpy)
    when_imported("torch", seed_torch)
    try:
        yield
    finally:
        is_importing = False
        for release in releases:
            release()
