"""A shared recording as one zip file: its manifest, the recording, and the sources of its tree."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping

from mouse.model.recording import Recording
from mouse.model.sharing import Manifest
from mouse.project.digests import digest_of
from mouse.store import recordings

_FORMAT = [1, recordings.VERSION]
_LARGEST_MEMBER_BYTES = 256 * 1024 * 1024
_SYMPTOMS = (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError)
_MORE_SYMPTOMS = (EOFError, RuntimeError, OSError, OverflowError)


class UnusableEntryError(Exception):
    """The message completes "an entry ..."."""


class OlderEntryError(UnusableEntryError):
    pass


def pack_entry(manifest: Manifest, recording: bytes, sources: Mapping[str, bytes]) -> bytes:
    """`recording` is packed, and `sources` are by digest."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("format.json", json.dumps(_FORMAT))
        archive.writestr("manifest.json", manifest.model_dump_json())
        archive.writestr("recording", recording, zipfile.ZIP_STORED)
        for digest, content in sources.items():
            archive.writestr(f"sources/{digest}", content)
    return data.getvalue()


class Entry:
    """Its methods raise UnusableEntryError. The zip file's checksums show any damage."""

    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            found = json.loads(self._read("format.json"))
            if found > _FORMAT:
                raise UnusableEntryError("is from a newer Mouse")
            if found < _FORMAT:
                raise OlderEntryError
            self.manifest = Manifest.model_validate_json(self._read("manifest.json"))
        except (*_SYMPTOMS, *_MORE_SYMPTOMS):
            raise UnusableEntryError("is damaged") from None

    def recording(self) -> Recording:
        try:
            return recordings.unpack(self._read("recording"))
        except (*_SYMPTOMS, *_MORE_SYMPTOMS):
            raise UnusableEntryError("is damaged") from None

    def source(self, digest: str) -> bytes | None:
        try:
            content = self._read(f"sources/{digest}")
        except (*_SYMPTOMS, *_MORE_SYMPTOMS):
            return None  # the edit is then taken to change all of the file
        return content if digest_of(content) == digest else None

    def _read(self, name: str) -> bytes:
        if self._archive.getinfo(name).file_size > _LARGEST_MEMBER_BYTES:
            raise ValueError(name)
        return self._archive.read(name)
