//go:build !race

// The packages have their own binary, so the race detector would see nothing more in these tests.

package main

import (
	"bufio"
	"cmp"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"testing"
)

var screenshots = flag.String("screenshots", "", "keep pictures of VS Code in this folder")

// packages builds those of this machine, and returns their path without its extension.
func packages(t *testing.T) string {
	t.Helper()
	if _, err := os.Stat("../../node_modules/.bin/vsce"); err != nil && os.Getenv("CI") == "" {
		t.Skip("`npm ci` has not been run")
	}
	dir := t.TempDir()
	if out, err := exec.Command("../../.ci/package", dir, "linux/"+runtime.GOARCH).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "obf-sidecar-linux-"+runtime.GOARCH)
}

func TestTheArchiveWorksAlone(t *testing.T) {
	need(t, "node")
	built := packages(t)
	w := newWorld(t, "-- ws/.mcp.json --\n"+`{"mcpServers": {"docs": {"url": "https://docs.example.com"}}}`)
	w.has(w.succeeds("sh", "-c", `cd "$0" && sha256sum -c SHA256SUMS`, filepath.Dir(built)), ".tar.gz: OK", ".vsix: OK")
	w.has(w.succeeds("tar", "-xvf", built+".tar.gz", "-C", w.home), "editors/nvim/plugin/obf.lua", "docs/editors.md")
	program := filepath.Join(w.home, filepath.Base(built), "obf-sidecar")
	w.has(w.succeeds(program, "--version"), "obf-sidecar version v")
	out, _ := w.command(program, "check").Output() // it exits 1
	w.has(string(out), "[field-missing]")
}

func TestVSCode(t *testing.T) {
	for _, program := range []string{"code-server", "chromium", "node"} {
		need(t, program)
	}
	vsix := packages(t) + ".vsix"
	w, repo := shop(t)
	w.env = append(w.env, "EXTENSIONS_GALLERY={}", "OBF_WAIT_MS="+cmp.Or(os.Getenv("OBF_WAIT_MS"), "90000"))
	w.write("home/data/User/settings.json", `{"workbench.startupEditor": "none", "workbench.secondarySideBar.defaultVisibility": "hidden", "telemetry.telemetryLevel": "off",
		"update.mode": "none", "security.workspace.trust.startupPrompt": "always", "editor.minimap.enabled": false, "git.enabled": false, "json.schemaDownload.enable": false,
		"workbench.colorTheme": "Dark Modern", "workbench.tips.enabled": false}`)
	// code-server needs the Node that it came with.
	launcher, err := exec.LookPath("code-server")
	w.must(err)
	codeServer := func(args ...string) *exec.Cmd {
		cmd := w.command(launcher, append([]string{"--user-data-dir", w.path("home/data"), "--extensions-dir", w.path("home/extensions")}, args...)...)
		cmd.Env = append(slices.Clone(w.env), "PATH="+filepath.Dir(launcher)+":/usr/bin:/bin")
		return cmd
	}
	if out, err := codeServer("--install-extension", vsix).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	server := codeServer("--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check", "--disable-proxy")
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	log, err := server.StdoutPipe()
	w.must(err)
	w.must(server.Start())
	defer func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	}()
	url := ""
	for lines := bufio.NewScanner(log); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(lines.Text())
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
	browser, err := exec.LookPath("chromium")
	w.must(err)
	w.succeeds("node", filepath.Join(repo, "cmd/obf-sidecar/testdata/editors/vscode.mjs"), url, browser, *screenshots)
}
