"""Choosing among names, by their spelling or by a pattern such as `actual_q_*`."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from primos_ros.errors import NotFound


def matching(wanted: str, available: Sequence[str]) -> list[str]:
    """The name as available, or those that fit it as a pattern. Case matters only if it must."""
    if wanted in available:
        return [wanted]
    folded = wanted.casefold()
    same = [name for name in available if name.casefold() == folded]
    return same[:1] or numbered_in_order(
        [n for n in available if fnmatchcase(n.casefold(), folded)]
    )


def match_names(wanted: Sequence[str], available: Sequence[str]) -> dict[str, str]:
    """The available names that are wanted, in that order, each with the spelling to give it.

    Raises:
        NotFound: Nothing fits one of `wanted`.
    """
    chosen: dict[str, str] = {}
    for name in wanted:
        if not (matches := matching(name, available)):
            raise NotFound.among("joint", name, available)
        chosen |= {each: name if each.casefold() == name.casefold() else each for each in matches}
    return chosen


def is_pattern(name: str) -> bool:
    """Whether it has a wildcard."""
    return "*" in name or "?" in name or re.search(r"\[\w+-\w+\]", name) is not None


def stem(name: str) -> str:
    """The pattern that fits all names that differ from this one only in numbers."""
    return re.sub(r"\d+", "*", name)


def numbered_in_order(names: Sequence[str]) -> list[str]:
    """Sort names that differ only in a number, since publishers scramble them; keep the rest."""
    return list(_in_order(tuple(names)))


@lru_cache(maxsize=64)
def _in_order(names: tuple[str, ...]) -> list[str]:
    stems: dict[str, int] = {}
    keys = {
        name: (stems.setdefault(stem(name), len(stems)), [*map(int, re.findall(r"\d{1,9}", name))])
        for name in names
    }
    return sorted(names, key=keys.__getitem__)
