;;; obf-sidecar.el --- What coding agents really load, through Eglot  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "29.1"))

;;; Commentary:

;; This package starts obf-sidecar for the files of Claude Code, Codex
;; and OpenCode.  Faults show in Flymake, and every decision is in
;; `eglot-code-actions'.
;;
;; Eglot has one server for a buffer and finds it by the major mode.  So these
;; files get modes of their own, and other files keep the server that they have.

;;; Code:

(require 'eglot)

(defalias 'obf-sidecar--markdown-mode (if (fboundp 'markdown-mode) 'markdown-mode 'text-mode))

;;;###autoload
(define-derived-mode obf-sidecar-markdown-mode obf-sidecar--markdown-mode "Agent Markdown"
  "Edit an agent's Markdown, or read a page of obf-sidecar."
  (eglot-ensure))

;;;###autoload
(define-derived-mode obf-sidecar-json-mode js-json-mode "Agent JSON"
  "Edit an agent's JSON."
  (eglot-ensure))

;;;###autoload
(define-derived-mode obf-sidecar-toml-mode conf-toml-mode "Agent TOML"
  "Edit an agent's TOML."
  (eglot-ensure))

(add-to-list 'eglot-server-programs
             '((obf-sidecar-markdown-mode obf-sidecar-json-mode obf-sidecar-toml-mode) "obf-sidecar" "serve"))

;;;###autoload
(let ((below (rx (or "/.claude" "/.codex" "/.opencode" "/.agents" "/.config/opencode" "/.config/obf-sidecar" "/obf-sidecar/pages")
                 "/" (* nonl))))
  (pcase-dolist (`(,mode ,names ,extension)
                 '((obf-sidecar-markdown-mode ("AGENTS" "AGENTS.override" "CLAUDE" "CLAUDE.local" "SKILL") "md")
                   (obf-sidecar-json-mode (".mcp" ".claude" "opencode") "jsonc?")
                   (obf-sidecar-toml-mode (".obf-sidecar") "toml")))
    (add-to-list 'auto-mode-alist
                 (cons (concat "\\(?:" below "\\|/" (regexp-opt names) "\\)\\." extension "\\'") mode))))

(provide 'obf-sidecar)
;;; obf-sidecar.el ends here
