- id: obf-sidecar
  name: obf-sidecar check
  description: Finds what Claude Code, Codex and OpenCode would drop or refuse.
  language: golang
  entry: obf-sidecar check
  # Deleting a script breaks the hook that names it, so any commit can matter.
  always_run: true
  pass_filenames: false
