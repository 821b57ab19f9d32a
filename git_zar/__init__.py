"""git zar: the experiment record for agent-driven ML research."""

__version__ = "0.1.0"
