"""The version and the checksum that stored files carry."""

import json
import zlib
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


def checksum(content: Any) -> str:
    """The CRC-32 of JSON content, however its file is laid out."""
    return f"{zlib.crc32(json.dumps(content, sort_keys=True).encode()):08x}"
