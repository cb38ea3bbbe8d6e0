"""Numbers as people and spreadsheets spell them."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "none", "null"})
_PLAIN = str.maketrans({"−": "-", " ": "", "\xa0": "", "\u202f": "", "'": "", "’": ""})
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|[-+]?(inf|nan)", re.IGNORECASE)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_number(cell: str) -> bool:
    """Whether it is a number under either decimal mark."""
    return _NUMBER.fullmatch(cell.translate(_PLAIN)) is not None


def is_missing(cell: str) -> bool:
    """Whether it is empty, or says that there is no value."""
    return cell.lower() in MISSING


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses where they cannot separate thousands."""
    marks: set[str] = set()
    for cell in cells:
        for mark, other in (".,", ",."):
            if mark in cell and mark not in marks and is_number(cell):
                plain = cell.translate(_PLAIN)
                if plain.rfind(mark) > plain.rfind(other) and not _GROUPED[other].fullmatch(plain):
                    marks.add(mark)
    return marks


def to_number(cell: str, marks: set[str]) -> float:
    """Its value, NaN if missing. `marks` are the decimal marks seen in the same table.

    Raises:
        ValueError: It is no number, or could be two; the message says which.
    """
    if is_missing(cell):
        return math.nan
    plain = cell.translate(_PLAIN)
    if not _NUMBER.fullmatch(plain):
        raise ValueError(f"{cell!r} is not a number")
    if plain.count(",") > 1 or plain.count(".") > 1:
        mark = "." if plain.count(",") > 1 else ","
    elif own := decimal_marks([plain]):
        (mark,) = own
    else:  # such as 1,234: only the other cells can tell
        mark = "," if "," in plain else "."
        if mark in plain and (marks or {"."}) != {mark}:
            raise ValueError(f"{cell!r} could hold a decimal mark or a thousands separator")
    if _GROUPED[mark].fullmatch(plain):
        plain = plain.replace("." if mark == "," else ",", "")
    try:
        return float(plain.replace(",", "."))
    except ValueError:
        raise ValueError(f"{cell!r} is not a number") from None
