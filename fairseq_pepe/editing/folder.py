"""The model folder.

    manifest.json    format version, gate, valid scores, and the network's folder and checksums
    network-ID/      checkpoint.pt, with inventory.json and tokenizer.json for fairseq's commands

A new network gets a new folder, and replacing the manifest switches to it in one step.
"""

import hashlib
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from fairseq_pepe import storage
from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.editing.gate import Gate
from fairseq_pepe.errors import PepeError

_MANIFEST, _CHECKPOINT = "manifest.json", "checkpoint.pt"
_NETWORK_NAME = re.compile(r"network-[0-9a-f]{8}")
_FORMAT = 1
_REMEDY = "Restore the folder from a copy, or make it with pepe train."


@dataclass(frozen=True)
class ModelFolder:
    gate: Gate
    checkpoint: Path

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read the manifest, and check that the network's files are as they were written."""
        with storage.reading(path, "the model", _REMEDY):
            manifest = storage.check_format(
                storage.read_record(path / _MANIFEST), _FORMAT, str(path)
            )
            name, gate = manifest["network"]["folder"], manifest["gate"]["network"]
            if not _NETWORK_NAME.fullmatch(name):
                raise ValueError(f"{_MANIFEST} names no network")
            checksums = manifest["network"]["sha256"]
            for file in sorted({_CHECKPOINT, *checksums}):
                if _checksum(path / name / Path(file).name) != checksums[file]:
                    raise ValueError(f"{name}/{file} has changed since it was written")
            users = {user: _threshold(value) for user, value in gate["users"].items()}
            return cls(Gate(users, _threshold(gate["shared"])), path / name / _CHECKPOINT)


def require_writable(path: Path) -> None:
    """Fail now, and not after training, if `path` cannot become a model folder."""
    if storage.is_free(path):
        return
    refusal = PepeError(f"{path}: exists and is not a model folder. Give -o another name.")
    if not (path / _MANIFEST).exists():
        raise refusal
    with storage.reading(path, "the model", "Give -o another name."):
        if "gate" not in storage.check_format(
            storage.read_record(path / _MANIFEST), _FORMAT, str(path)
        ):
            raise refusal


def write_model(
    path: Path, checkpoint: Path, inventory: Inventory, gate: Gate, valid: dict[str, Any]
) -> None:
    """Move `checkpoint` into a new or existing model folder, whose other files stay."""
    with storage.staged(path) as stage:
        checksum = _checksum(checkpoint)
        name = f"network-{checksum[:8]}"
        (stage / name).mkdir(parents=True)
        inventory.save(stage / name)
        checksums = {file.name: _checksum(file) for file in sorted((stage / name).iterdir())}
        checkpoint.rename(stage / name / _CHECKPOINT)
        manifest = {
            "format": _FORMAT,
            "network": {"folder": name, "sha256": {_CHECKPOINT: checksum, **checksums}},
            "gate": {"network": asdict(gate)},
            "valid": valid,
        }
        storage.write_record(stage / _MANIFEST, manifest)
        if not (path / _MANIFEST).exists():
            storage.replace_folder(stage, path)
            return
        storage.replace_folder(stage / name, path / name)
        (stage / _MANIFEST).replace(path / _MANIFEST)
    for old in path.iterdir():
        if _NETWORK_NAME.fullmatch(old.name) and old.name != name:
            shutil.rmtree(old)


def _threshold(value: Any) -> float | None:
    return None if value is None else float(value)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
