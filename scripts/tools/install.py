"""install.py PACKAGE FOLDER DOWNLOADS: installs a conda-forge package and what it depends on."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(package: str, folder: Path, downloads: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=downloads, show_progress=False)


asyncio.run(install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
# rattler's threads can still call into Python while it shuts down, which crashes it.
os._exit(0)
