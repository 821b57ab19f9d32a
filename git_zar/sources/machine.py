"""What can be observed of this machine without running anything."""

import platform
import sys
from pathlib import Path

from git_zar.model.records import Environment, System

_SYSTEMS: dict[str, System] = {"linux": "linux", "darwin": "macos", "win32": "windows"}


def observed_environment() -> Environment:
    runtime = f"python {sys.version_info.major}.{sys.version_info.minor}"
    cards = [
        line.partition(":")[2].strip()
        for card in sorted(Path("/proc/driver/nvidia/gpus").glob("*/information"))
        for line in card.read_text(errors="replace").splitlines()
        if line.startswith("Model:")
    ]
    device = ", ".join(cards) or f"cpu {platform.machine().lower()}".strip()
    return Environment(_SYSTEMS.get(sys.platform, "other"), runtime, device)
