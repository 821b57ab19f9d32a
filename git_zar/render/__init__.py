"""Typed views as text, Markdown, HTML, Mermaid and CSV."""
