"""The output rule of every command.

A command replaces or deletes a file only if it recorded writing that file and the file is unchanged since.
`overwrite` also lets it replace other files whose names it needs. It never replaces one of its inputs.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from data_builders.atomic import TEMPORARY_PREFIX, translate_full_disk
from data_builders.errors import InputError
from data_builders.io.output_records import (
    RECORD_DIRECTORY,
    OutputRecord,
    compute_digest,
    list_legacy_files,
    load_record,
)

type StrPath = str | os.PathLike[str]


class _Output:
    """The validation, locking and staging that files and directories share."""

    def __init__(
        self,
        path: Path,
        directory: Path,
        record_name: str,
        command: str,
        inputs: Iterable[StrPath],
        overwrite: bool,
    ) -> None:
        self.path, self._directory, self._command, self._overwrite = path, directory, command, overwrite
        self._inputs = _select_files(inputs)
        self._record_path = directory / RECORD_DIRECTORY / f"{record_name}.json"
        self._is_locked = False
        for parent in directory, *directory.parents:
            if parent.is_file():
                raise InputError(f"{parent} is a file, but {path} needs a directory there. Change --out.")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other processes from writing this output during the block. Reentrant; `write` calls it.

        Raises:
            InputError: If another process holds the lock.
        """
        if self._is_locked:
            yield
            return
        lock_path = self._record_path.with_suffix(".lock")
        with ExitStack() as cleanup:
            for directory in reversed([parent for parent in lock_path.parents if not parent.exists()]):
                cleanup.callback(_remove_if_empty, directory)
            try:
                with _translate_permission_error(self.path):
                    lock_path.parent.mkdir(parents=True, exist_ok=True)
                    cleanup.enter_context(filelock.FileLock(lock_path, timeout=0))
            except filelock.Timeout:
                raise InputError(
                    f"Output {self.path} is locked by another process. Wait until it exits, or change --out."
                ) from None
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False
                with suppress(OSError):  # On Windows, filelock deletes the file when it releases the lock.
                    lock_path.unlink()

    @contextmanager
    def _stage(self) -> Iterator[Path]:
        """Yield an empty directory on the output's file system, under the lock."""
        with self.lock(), translate_full_disk(self.path):
            staging = self._record_path.with_name(TEMPORARY_PREFIX + self._record_path.stem)
            shutil.rmtree(staging, ignore_errors=True)  # Left by a process that was killed.
            staging.mkdir()
            try:
                yield staging
            finally:
                shutil.rmtree(staging, ignore_errors=True)

    def _load_digests(self) -> dict[Path, str]:
        """Return the digest of each file that this command recorded writing here and that still exists."""
        record = load_record(self._record_path)
        digests = record.digests if record and record.command == self._command else {}
        return {
            path: digest for name, digest in digests.items() if (path := self._directory / name).is_file()
        }

    def _check_replaceable(self, paths: Iterable[Path]) -> None:
        existing_paths, digests = sorted(filter(Path.exists, set(paths))), self._load_digests()
        for path in existing_paths:
            if path.is_dir():
                raise InputError(f"{path} is a directory, but a file of that name is needed. Change --out.")
            if any(map(path.samefile, self._inputs)):
                raise InputError(f"{path} is an input of this command and cannot be replaced. Change --out.")
        for path in [] if self._overwrite else existing_paths:
            if path not in digests:
                reason = f"exists, and there is no record that `{self._command}` wrote it"
            elif digests[path] != compute_digest(path):
                reason = f"was modified after `{self._command}` wrote it"
            else:
                continue
            raise InputError(f"{path} {reason}. Change --out, or add --overwrite to replace it.")

    def _save_record(self, digests: Mapping[str, str], metadata: Mapping[str, str] | None) -> None:
        OutputRecord(self._command, dict(digests), dict(metadata or {})).save(self._record_path)


class OutputFile(_Output):
    """One file that a command writes. Construct it before any work, so that a conflict is reported at once.

    Args:
        path: The file. A leading `~` is expanded, and the result is the attribute `path`.
        command: The command's name.
        inputs: The files that the command reads. Anything that is not an existing file is ignored.
        overwrite: Whether to replace a file that `command` did not write, or that was modified since.

    Raises:
        InputError: If `path` may not be replaced.
    """

    def __init__(
        self, path: StrPath, command: str, *, inputs: Iterable[StrPath] = (), overwrite: bool = False
    ) -> None:
        path = Path(path).expanduser()
        super().__init__(path, path.parent, path.name, command, inputs, overwrite)
        self._check_replaceable([path])

    def add_inputs(self, inputs: Iterable[StrPath]) -> None:
        """Protect further `inputs`. Raises `InputError` if `path` is one of them."""
        self._inputs += _select_files(inputs)
        self._check_replaceable([self.path])

    @contextmanager
    def write(self, metadata: Mapping[str, str] | None = None) -> Iterator[Path]:
        """Yield a temporary path with the same file name, which replaces `path` if the block succeeds.

        The block may put other files beside the temporary path, and may add to `metadata`, which is
        then stored in the record.
        """
        with self._stage() as staging:
            temporary_path = staging / self.path.name
            yield temporary_path
            digest = compute_digest(temporary_path)
            self._check_replaceable([self.path])  # It may have been edited while the command ran.
            with _translate_permission_error(self.path):
                temporary_path.replace(self.path)
            self._save_record({self.path.name: digest}, metadata)


class OutputDirectory(_Output):
    """A set of files that a command writes into a directory, which may also hold the user's own files.

    Construct it before any work, so that a conflict is reported at once.

    Args:
        path: The directory. A leading `~` is expanded, and the result is the attribute `path`.
        command: The command's name.
        names: The files and subdirectories that will be written, as far as they are known. They are checked
            now, and appear in this order after any others, so the last can mark the output as complete.
        inputs: The files that the command reads. Anything that is not an existing file is ignored.
        overwrite: Whether to replace files that `command` did not write, or that were modified since.

    Raises:
        InputError: If one of `names`, or a file of the previous output, may not be replaced.
    """

    def __init__(
        self,
        path: StrPath,
        command: str,
        *,
        names: Sequence[str] = (),
        inputs: Iterable[StrPath] = (),
        overwrite: bool = False,
    ) -> None:
        path = Path(path).expanduser()
        super().__init__(path, path, command, command, inputs, overwrite)
        self._ranks = {name: rank for rank, name in enumerate(names)}
        named_files = [file for name in names for file in _list_files(path / name)]
        self._check_replaceable([*named_files, *self._load_digests(), *list_legacy_files(path, command)])

    @contextmanager
    def write(self, metadata: Mapping[str, str] | None = None) -> Iterator[Path]:
        """Yield an empty directory, whose files replace the previous output if the block succeeds.

        The previous output is removed before the first new file appears, so two runs are never mixed.
        Its files that were modified and are not written again stay. `metadata` is stored in the record.
        """
        with self._stage() as staging:
            (new_directory := staging / "new").mkdir()
            yield new_directory
            digests = {
                file.relative_to(new_directory).as_posix(): compute_digest(file)
                for file in _list_files(new_directory)
            }
            targets = sorted((self.path / name for name in digests), key=self._get_rank)
            self._remove_files(self._list_obsolete_files(targets), staging)
            with _translate_permission_error(self.path):
                self._save_record(digests, metadata)
                for target in targets:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    (new_directory / target.relative_to(self.path)).replace(target)

    def _get_rank(self, path: Path) -> int:
        return self._ranks.get(path.relative_to(self.path).parts[0], -1)

    def _list_obsolete_files(self, targets: list[Path]) -> list[Path]:
        """Return the files to remove before `targets` are written, after checking that each may be."""
        obsolete = {*filter(Path.exists, targets), *list_legacy_files(self.path, self._command)}
        obsolete |= {
            path
            for path, digest in self._load_digests().items()
            if path not in obsolete and compute_digest(path) == digest
        }
        obsolete |= {parent for target in targets for parent in target.parents if parent.is_file()}
        self._check_replaceable(obsolete)
        return sorted(obsolete, key=self._get_rank, reverse=True)

    def _remove_files(self, paths: list[Path], staging: Path) -> None:
        """Move all of `paths` into `staging`, or none: Windows cannot move a file that Excel has open."""
        with ExitStack() as rollback:
            for index, path in enumerate(paths):
                with _translate_permission_error(path):
                    rollback.callback(path.replace(staging / str(index)).replace, path)
            rollback.pop_all()
        subdirectories = {self.path / name for path in paths for name in path.relative_to(self.path).parents}
        for subdirectory in sorted(subdirectories - {self.path}, reverse=True):
            _remove_if_empty(subdirectory)


@contextmanager
def _translate_permission_error(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"{path} cannot be written (permission denied). Close it if it is open in Excel, or change --out."
        ) from error


def _select_files(paths: Iterable[StrPath]) -> list[Path]:
    return [file for path in paths if (file := Path(path).expanduser()).is_file()]


def _list_files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*")))


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
