package process

import (
	"sync"
)

// A tail keeps the end of what is written to it.
type tail struct {
	mu           sync.Mutex
	text         []byte
	total, limit int64
	past         func()
}

// watch calls past once more than limit has been written.
func (t *tail) watch(limit int64, past func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.limit, t.past = limit, past
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text, t.total = append(t.text, p...), t.total+int64(len(p)); t.past != nil && t.total > t.limit {
		t.past()
	}
	t.text = t.text[max(len(t.text)-most, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
