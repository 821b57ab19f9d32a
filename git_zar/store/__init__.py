"""The one read path (files, journal and cache to a snapshot) and the one write path."""
