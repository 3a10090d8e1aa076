version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      # Nothing is lost when one of these fails: they are only read, or scratch.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - (io.ReadCloser).Close
        - (*github.com/fsnotify/fsnotify.Watcher).Close
        - os.RemoveAll
    nolintlint:
      require-explanation: true
      require-specific: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
