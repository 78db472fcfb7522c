"""Undoes changes that were not synced, from the journal that faulty_disk.cpp has kept.

Each file keeps the first few of its unsynced writes, and each folder the first few of its unsynced
changes of names, independently of all others. Syncing a file does not save its name, and a write
whose sync has failed is lost even if a later sync succeeds. PostgreSQL's own files are spared these
last rules, as they are by the file systems that it supports.
"""

import contextlib
import os
import shutil
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

RECORD_START = b"\xf7journal\xf7"
HEAD = struct.Struct("6q")


@dataclass(frozen=True)
class Write:
    offset: int
    length: int
    old_bytes: bytes  # fewer than `length` if the file grew


@dataclass
class Contents:
    unsynced: list[Write] = field(default_factory=list)
    doomed: list[Write] = field(default_factory=list)


@dataclass(frozen=True)
class NameChange:
    order: int
    event: str
    path: str
    payload: bytes  # of a removed file, its bytes; of a renamed one, its former path
    contents: Contents | None


def lose_power(journal, kept):
    files, folders = _find_unsynced(journal)
    lost = (change for changes in folders.values() for change in changes[kept(len(changes)) :])
    for change in sorted(lost, key=lambda change: -change.order):
        # Its folder can be gone for good.
        with contextlib.suppress(FileNotFoundError):
            _undo_name_change(change, files)
    for path, contents in files.items():
        if (contents.unsynced or contents.doomed) and Path(path).is_file():
            _undo_writes(path, contents.unsynced[kept(len(contents.unsynced)) :], contents.doomed)


def _records(journal):
    for record in journal.split(RECORD_START):
        if len(record) < HEAD.size:
            continue
        event, is_of_tarn, offset, length, path_size, payload_size = HEAD.unpack_from(record)
        path_end = HEAD.size + path_size
        if len(record) == path_end + payload_size:  # else its writer was killed
            path = os.path.normpath(os.fsdecode(record[HEAD.size : path_end]))
            yield chr(event), is_of_tarn, path, offset, length, record[path_end:]


def _find_unsynced(journal):
    files, folders = defaultdict(Contents), defaultdict(list)
    for order, (event, is_of_tarn, path, offset, length, payload) in enumerate(_records(journal)):
        if event == "w":
            files[path].unsynced.append(Write(offset, length, payload))
        elif event == "s":
            folders.pop(path, None)
            if path in files:
                files[path].unsynced = []
        elif event == "n":
            if is_of_tarn:
                files[path].doomed += files[path].unsynced
                files[path].unsynced = []
        else:
            contents = files.pop(path, None)
            if event == "v":
                files[path] = files.pop(_former_path(payload), Contents())
            if is_of_tarn:
                change = NameChange(order, event, path, payload, contents)
                folders[path.rpartition("/")[0]].append(change)
    return files, folders


def _former_path(payload):
    return os.path.normpath(os.fsdecode(payload))


def _undo_name_change(change, files):
    path = Path(change.path)
    match change.event:
        case "c":
            path.unlink()
        case "m":
            shutil.rmtree(path)
        case "r":
            path.write_bytes(change.payload)
            _give_to_owner_of_folder(path)
            files[change.path] = change.contents or Contents()
        case "d":
            path.mkdir(mode=0o700, exist_ok=True)
            _give_to_owner_of_folder(path)
        case "v":
            path.rename(_former_path(change.payload))
            files[_former_path(change.payload)] = files.pop(change.path, Contents())


def _give_to_owner_of_folder(path):
    folder = path.parent.stat()
    os.chown(path, folder.st_uid, folder.st_gid)


def _undo_writes(path, lost, doomed):
    with Path(path).open("r+b") as file:
        for write in reversed(doomed):
            file.seek(write.offset)
            file.write(write.old_bytes.ljust(write.length, b"\0"))
        for write in reversed(lost):
            file.seek(write.offset)
            file.write(write.old_bytes)
            if len(write.old_bytes) < write.length:
                file.truncate()
