"""Index and checkpoint folders: a manifest, and the files whose checksums it lists."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from senseindex.errors import IndexFileError, OutputError

FORMAT = 2  # the newest that is read. Only a layer needs it, and all else is written as 1.
MANIFEST = "manifest.json"
_REMEDY = "Reinstall senseindex, or make the folder again with `senseindex build` or `train`."


def bundled(name: str) -> Path:
    """`indices` or `build`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def checksum(path: Path) -> str:
    digest, buffer = xxhash.xxh3_128(), memoryview(bytearray(1 << 18))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(buffer):
            digest.update(buffer[:size])
    return digest.hexdigest()


def seal(manifest: Mapping[str, Any]) -> str:
    """The manifest's own checksum, which does not depend on its layout or line ends."""
    body = {key: value for key, value in manifest.items() if key != "checksum"}
    return xxhash.xxh3_128_hexdigest(json.dumps(body, sort_keys=True).encode())


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, name: str | os.PathLike[str], kind: str = "index") -> Folder:
        """Open a shipped folder by its name, or any other by its path."""
        shipped = bundled("indices")
        is_name = isinstance(name, str) and name.replace("-", "").isalnum()
        path = shipped / name if is_name and (shipped / name).is_dir() else Path(name).expanduser()
        file = path / MANIFEST
        if not file.is_file():
            raise IndexFileError(
                f"No {kind} at {os.fspath(name)!r}: {file} is missing. Give a folder that "
                "senseindex wrote, or a shipped index: en-small, en-modern, en-large or multi."
            )
        try:
            manifest = json.loads(file.read_bytes())
            version = int(manifest["format"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise IndexFileError(f"{file} is damaged ({error}). {_REMEDY}") from error
        if version > FORMAT:
            raise IndexFileError(
                f"{file} has format version {version}, and this senseindex reads up to {FORMAT}. "
                "Upgrade senseindex."
            )
        if manifest.get("checksum") != seal(manifest):
            raise IndexFileError(f"{file} has been altered. {_REMEDY}")
        if manifest["kind"] != kind:
            raise IndexFileError(
                f"{path} holds a folder of kind '{manifest['kind']}', not '{kind}'. "
                "`train` writes a checkpoint, and `build --checkpoint` makes an index from it."
            )
        return cls(path.resolve(), manifest)

    @property
    def shipped_name(self) -> str | None:
        """Its name if it ships with the package, by which any machine can find it."""
        return self.path.name if self.path.parent == bundled("indices").resolve() else None

    def __contains__(self, name: str) -> bool:
        return name in self.manifest["files"]

    def file(self, name: str) -> Path:
        """The path of a listed file, once its size and checksum have been checked."""
        if name not in self:
            raise IndexFileError(f"{self.path / MANIFEST} lists no {name}. {_REMEDY}")
        entry = self.manifest["files"][name]
        if "from" in entry:
            return self._owner(entry["from"]).file(name)
        path = self.path / name
        try:
            size = path.stat().st_size
            if size != entry["size"]:
                raise IndexFileError(
                    f"{path} is truncated or altered: {size:,} bytes, not {entry['size']:,}. "
                    + _REMEDY
                )
            if checksum(path) != entry["xxh3"]:
                raise IndexFileError(f"{path} has been altered: wrong checksum. {_REMEDY}")
        except OSError as error:
            raise IndexFileError(f"{path} is missing or unreadable. {_REMEDY}") from error
        return path

    def _owner(self, name: str) -> Folder:
        """The folder that stores the files which a shipped one shares with it.

        A copy that was made without that sibling gets the installed one, which in a later release
        may have a newer encoder for the same space.
        """
        beside = self.path.parent / name
        for place in (beside, bundled("indices") / name):
            if (place / MANIFEST).is_file():
                owner = Folder.open(place)
                same = owner.manifest["space"] == self.manifest["space"]
                if same and "derived_from" not in owner.manifest and owner.path != self.path:
                    return owner
        raise IndexFileError(f"{beside} is missing, and {self.path} shares its files. {_REMEDY}")

    def about(self) -> dict[str, Any]:
        hidden = ("files", "checksum", "kind")
        about = {key: value for key, value in self.manifest.items() if key not in hidden}
        return deepcopy({**about, "path": str(self.path)})

    def copy(self, names: list[str], target: Path) -> None:
        for name in names:
            shutil.copyfile(self.file(name), target / name)


def describe(folder: Folder) -> dict[str, Any]:
    """What a user may want to know from the manifest, once every file has been checked."""
    for name in folder.manifest["files"]:
        folder.file(name)
    return folder.about()


def check_target(out: Path) -> None:
    """Refuse to replace anything but an empty folder or one that holds only our own files."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    try:
        listed = json.loads((out / MANIFEST).read_bytes())["files"]
        foreign = {entry.name for entry in out.iterdir()} - {*listed, MANIFEST}
    except (OSError, ValueError, KeyError, TypeError):
        foreign = {out.name}
    if foreign:
        raise OutputError(
            f"{out} holds files that senseindex did not write ({min(foreign)}), so it is left "
            "alone. Choose another --out."
        )


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    text = json.dumps({**manifest, "checksum": seal(manifest)}, indent=1, ensure_ascii=False)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


@contextmanager
def writing(out: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """Yield a scratch folder to fill. On success it gets its manifest and becomes `out`."""
    out = out.resolve()
    check_target(out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as work:
            new, old = Path(work, "new"), Path(work, "old")
            new.mkdir()
            yield new
            files = {
                file.name: {"size": file.stat().st_size, "xxh3": checksum(file)}
                for file in sorted(new.iterdir())
            }
            write_manifest(
                new, {**manifest, "format": 2 if "base" in manifest else 1, "files": files}
            )
            try:
                if out.exists():
                    out.rename(old)
                new.rename(out)
            finally:
                if old.exists() and not out.exists():
                    old.rename(out)
    except OSError as error:
        raise OutputError(f"Cannot write {out}: {error}. Nothing there was changed.") from error
