"""The skill and the hooks: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path


def bundled(name: str) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name
