"""Each peer's own environment, which is installed at its first use and kept in cosim's cache."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cosim.locations import cache_folder


@dataclass(frozen=True)
class Peer:
    name: str
    packages: tuple[str, ...]  # from PyPI, with their dependencies
    alone: tuple[str, ...] = ()  # from PyPI, without theirs, which are large and serve only plots or GPUs
    conda: tuple[str, ...] = ()  # from conda-forge

    def python(self) -> Path:
        folder = cache_folder() / "peers" / self.name
        python, receipt = folder / "bin" / "python", folder / "installed.txt"
        if not (receipt.exists() and receipt.read_text() == repr(self)):
            print(f"Installing {self.name} in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(self._creation(folder), check=True, stdout=sys.stderr)
            install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*install, *self.packages], check=True)
            if self.alone:
                subprocess.run([*install, "--no-deps", *self.alone], check=True)
            receipt.write_text(repr(self))
        return python

    def _creation(self, folder: Path) -> list[str]:
        if not self.conda:
            return [sys.executable, "-m", "venv", str(folder)]
        if not shutil.which("micromamba"):
            sys.exit(f"{self.name} is installed with micromamba, which is not on the PATH.")
        return [
            "micromamba",
            "create",
            "--yes",
            "--quiet",
            f"--prefix={folder}",
            "-c",
            "conda-forge",
            *self.conda,
        ]


BRIAN2 = Peer("brian2", ("brian2==2.9.0", "numpy<2.4"))
BADCROSSBAR = Peer("badcrossbar", ("numpy", "scipy", "pathvalidate", "sigfig"), alone=("badcrossbar==1.1.0",))
AIHWKIT = Peer(
    "aihwkit",
    ("tqdm", "protobuf", "requests"),
    alone=("aihwkit==1.2.0",),
    conda=("python=3.12", "pip", "pytorch-cpu", "numpy", "scipy"),
)
