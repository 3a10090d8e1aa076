// Package fault is the one error type that reaches users and clients.
package fault

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"obf-sidecar/workspace/redact"
)

// A Code is the cause of a refusal or failure, for programs to act on.
type Code string

// The codes. They are part of the protocol.
const (
	InvalidRequest   Code = "invalid_request"
	NotFound         Code = "not_found"
	Ambiguous        Code = "ambiguous"
	StaleVersion     Code = "stale_version"
	StaleRevision    Code = "stale_revision"
	UnsavedChanges   Code = "unsaved_changes"
	Conflict         Code = "conflict"
	Unsupported      Code = "unsupported"
	ReviewRequired   Code = "review_required"
	StoreUnavailable Code = "store_unavailable"
	SettingsConflict Code = "settings_conflict"
	ReadOnly         Code = "read_only"
	PolicyDenied     Code = "policy_denied"
	Unavailable      Code = "unavailable"
	Failed           Code = "failed"
	Refused          Code = "refused"
	Internal         Code = "internal"
)

// An Error is a refusal or failure as data. Nothing may parse Detail.
type Error struct {
	Code            Code     `json:"code"`
	Stage           string   `json:"stage"`
	Retryable       bool     `json:"retryable"`
	CorrelationID   string   `json:"correlationId"`
	RecoveryActions []string `json:"recoveryActions"`
	Detail          string   `json:"detail"`
	// Logged stands in for Detail in a log, if that repeats an argument or what a program has said.
	Logged string `json:"-"`
}

func (e *Error) Error() string { return e.Detail }

// New returns an error with the stage and the way out that belong to its code.
func New(code Code, format string, args ...any) *Error {
	e := &Error{
		Code:            code,
		Stage:           "validate_request",
		CorrelationID:   strings.ToLower(rand.Text()[:12]),
		RecoveryActions: []string{},
		Detail:          redact.Inert(redact.Shorten(fmt.Sprintf(format, args...), 1000)),
	}
	switch code {
	case NotFound:
		e.RecoveryActions = []string{"refresh"}
	case StaleVersion, StaleRevision:
		e.Stage, e.RecoveryActions = "decide", []string{"refresh", "review"}
	case ReviewRequired, Conflict:
		e.Stage, e.RecoveryActions = "decide", []string{"review"}
	case SettingsConflict:
		e.Stage, e.RecoveryActions = "store", []string{"refresh"}
	case PolicyDenied, ReadOnly, Refused:
		e.Stage = "authorize"
	case UnsavedChanges:
		e.Stage, e.RecoveryActions = "decide", []string{"save"}
	case StoreUnavailable:
		e.Stage, e.Retryable, e.RecoveryActions = "store", true, []string{"retry"}
	case Failed:
		e.Stage, e.RecoveryActions = "run", []string{"retry"}
	case Unavailable, Internal:
		e.Stage, e.Retryable, e.RecoveryActions = "discover", true, []string{"retry", "refresh"}
	}
	return e
}

// Log sets Logged.
func (e *Error) Log(text string) *Error {
	e.Logged = text
	return e
}

// From returns the Error in err, or wraps err as an internal one.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return New(Internal, "%v", err)
}
