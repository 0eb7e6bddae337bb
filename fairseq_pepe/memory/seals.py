"""Checksums on derived data, so that damage leads to a rebuild and never to a wrong edit."""

from zlib import crc32

from fairseq_pepe.errors import PepeError


class DamagedError(PepeError):
    def __init__(self) -> None:
        super().__init__("The counted rules are damaged. Run pepe edit to count them anew.")


def checksum(*parts: object) -> int:
    total = 0
    for part in parts:
        total = crc32(part if isinstance(part, bytes) else str(part).encode(), total)
    return total


def seal(data: bytes) -> bytes:
    return checksum(data, len(data)).to_bytes(4) + data


def unseal(sealed: object) -> bytes:
    if not isinstance(sealed, bytes) or seal(sealed[4:]) != sealed:
        raise DamagedError
    return sealed[4:]
