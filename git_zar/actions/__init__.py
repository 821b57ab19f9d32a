"""One typed function per use case. Each takes a `Store` and returns a view."""
