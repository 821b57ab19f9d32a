# Runs the `git zar` on PATH, so that the hook and the tool are always the same release.
- id: git-zar
  name: git zar records
  description: Refuses invalid records, and new experiments beside uncommitted code.
  entry: hooks/pre-commit
  language: script
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
