"""Where the programs are, and the scratch folder in which a part runs."""
import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
_chosen_program = os.environ.get("LINKSMITH_PROGRAM", str(BUILD / "linksmith"))
LINKSMITH = os.path.abspath(shutil.which(_chosen_program) or _chosen_program)

# A mapping that linksmith reads as YAML or writes as JSON.
Document = dict[str, Any]


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Works in a temporary folder, so a part names its files by relative paths.

    The control sockets and DPDK's files go there too, so `linksmith ctl` never finds a network of the user's.
    """
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.pop("LINKSMITH_SOCKET", None)
        os.environ.update(LINKSMITH_RUNTIME_DIR=f"{folder}/run", RUNTIME_DIRECTORY=folder, LC_ALL="C")
        yield


def write_yaml(name: str, document: Mapping[str, object]) -> Path:
    """Returns the file's absolute path. The text is JSON, which is valid YAML."""
    path = Path(name).absolute()
    path.write_text(json.dumps(document, indent=2))
    return path
