"""The version that each stored file carries."""

from typing import Any

from primos_ros.errors import InvalidInput


def checked_version(header: dict[str, Any], version: int) -> dict[str, Any]:
    """The header, unless a later release wrote it."""
    if header["version"] > version:
        raise InvalidInput(
            f"Its format version {header['version']} is newer than the {version} that this "
            "primos_ros reads. Upgrade primos_ros."
        )
    return header
