;;; emacs.el --- The journey in a real Emacs, started in the project of shop.txtar  -*- lexical-binding: t -*-

(require 'cl-lib)
(require 'eglot)

(defun await (what holds)
  "Return the first value of HOLDS that is not nil, or fail for lack of WHAT."
  (with-timeout (20 (error "Still waiting for %s in %s" what (buffer-string)))
    (let (value)
      (while (not (setq value (progn (set-buffer (window-buffer)) (funcall holds))))
        ;; What the command loop would do.
        (run-hooks 'post-command-hook)
        (accept-process-output nil 0.02))
      value)))

(defun diagnostic (text)
  "Wait for a diagnostic with TEXT, and go there."
  (goto-char (flymake-diagnostic-beg
              (await text (lambda ()
                            (flymake-start)
                            (seq-find (lambda (d) (string-search text (flymake-diagnostic-text d))) (flymake-diagnostics)))))))

(defun act (title)
  "Take the code action at point that starts with TITLE, as a user would."
  (let ((last-nonmenu-event ?a) ; or Eglot takes it for a click
        (completing-read-function
         (lambda (_prompt items &rest _)
           (or (car (all-completions title items))
               (error "No %s among %s" title (all-completions "" items))))))
    (eglot-code-actions (point) (point) nil t)))

(defun page (text)
  "Wait for a page with TEXT."
  (await text (lambda () (and (derived-mode-p 'obf-sidecar-markdown-mode) (eglot-managed-p) (string-search text (buffer-string))))))

(defvar root default-directory)

(defun state (want)
  "Wait until the command line says that the server db is WANT."
  (await want (lambda ()
                (let ((default-directory root))
                  (string-match-p (concat "db +claude-code +[a-z]+ +" want) (shell-command-to-string "obf-sidecar list mcp"))))))

(find-file ".mcp.json")
(await "the server" #'eglot-managed-p)
(diagnostic "needs a `type`")
(act "Add the type")
(save-buffer)
(cl-assert (string-search "\"type\": \"http\"" (buffer-string)))

(diagnostic "node db.js")
(act "Approve")
(state "available")

(search-forward "--read-only")
(replace-match "--write")
(save-buffer)
(diagnostic "has changed")
(act "Review")
(page "node db.js --write")
(act "Approve")
(state "available")

(find-file (expand-file-name ".mcp.json" root))
(goto-char (point-min))
(search-forward "\"db")
(act "Import the server")
(page "Candidates")
(act "Import `db`")
(await "the copy" (lambda () (file-exists-p "~/.config/obf-sidecar/mcp.json")))

(find-file (expand-file-name ".mcp.json" root))
(act "Turn safe mode on")
(state "unavailable")
(act "More of obf-sidecar")
(page "Choices")
(act "Turn safe mode off")
(state "available")

(find-file (expand-file-name "package.json" root))
(cl-assert (eq major-mode 'js-json-mode))
