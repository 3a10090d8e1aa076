package redact

import "testing"

func TestSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"--api-key=abc x":                        "--api-key=•••• x",
		`"password": "two words"`:                `"password": "••••"`,
		"Authorization: Bearer abc":              "Authorization: Bearer ••••",
		"postgres://app:hunter2@db.example/shop": "postgres://app:••••@db.example/shop",
		"https://example.com/mcp?profile=abc":    "https://example.com/mcp?profile=••••",
		"run ghp_a1b2c3d4e5f6a7b8c9d0 now":       "run •••• now",
		// These stay: a reference is no secret, and masking must not hide a command from its reviewer.
		"TOKEN=${TOKEN} npx -y @scope/package@1.2.3": "TOKEN=${TOKEN} npx -y @scope/package@1.2.3",
		"TOKEN=$(cat key) run":                       "TOKEN=$(cat key) run",
		"git@example.com:owner/repo.git":             "git@example.com:owner/repo.git",
	} {
		if got := Secrets(text); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestQuote(t *testing.T) {
	if got, want := Quote("a`b\x1b[2J\u202e\n[x](command:y)"), "`a'b\\x1b[2J\\u202e\\n[x] (command:y)`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
