"""Files, such as data or a module of helpers, that go with a problem set and that students see."""

import io
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

MAX_BYTES = 32 << 20  # half of the sandbox's scratch space


def read_handouts(
    paths: Sequence[Path], source: Path, private: Sequence[Path] = ()
) -> dict[str, bytes]:
    """Return the content of files and folders, by their paths from the folder of the ``source``."""
    home = Path(os.path.abspath(source)).parent
    files: dict[str, Path] = {}
    for given in paths:
        places = (Path(os.path.abspath(folder / given)) for folder in (Path(), home))
        if not (path := next((p for p in places if p.exists() and p.is_relative_to(home)), None)):
            raise ValueError(f"--include {given} is not in {home}. Put it there, with the source")
        for secret in (source, *private):
            if _overlap(secret.resolve(), path.resolve()):
                raise ValueError(f"--include {given} would show {secret} to student code. Move it")
        for file in [path, *path.rglob("*")]:
            if file.is_file() and not {"__pycache__", ".ipynb_checkpoints"} & set(file.parts):
                files[file.relative_to(home).as_posix()] = file
    size = sum(file.stat().st_size for file in files.values())
    if size > MAX_BYTES:
        raise ValueError(f"--include names {size >> 20} MB. The limit is {MAX_BYTES >> 20} MB")
    return {name: file.read_bytes() for name, file in files.items()}


def files_named_in(code: str, source: Path) -> list[Path]:
    """Return the files and folders beside a source that its code quotes or imports."""
    quoted = re.findall(r"""["'](?:\./)?([^"'\n/]+)(?=["'/])""", code)
    modules = re.findall(r"^\s*(?:from|import) (\w+)", code, re.MULTILINE)
    names = {*quoted, *modules, *(f"{module}.py" for module in modules)} - {source.name}
    return sorted(path for path in source.parent.iterdir() if path.name in names - {"mclecture"})


def write_files(files: dict[str, bytes], folder: Path) -> None:
    """Write files into a folder, by their relative paths."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def working_among(files: dict[str, bytes]) -> Iterator[None]:
    """Run the block in a new folder with just these files, which it can open and import."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        write_files(files, Path(folder))
        sys.path.insert(0, folder)
        try:
            yield
        finally:
            sys.path.remove(folder)
            for name in {Path(file).parts[0].removesuffix(".py") for file in files}:
                if str(getattr(sys.modules.get(name), "__file__", "")).startswith(folder):
                    del sys.modules[name]  # It might look for data in the folder, which is going.


@contextmanager
def quietly() -> Iterator[None]:
    """Let the source's cells neither print nor open a window."""
    with (
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        patch.dict(os.environ, MPLBACKEND="Agg"),
    ):
        yield


def _overlap(a: Path, b: Path) -> bool:
    return a.is_relative_to(b) or b.is_relative_to(a)
