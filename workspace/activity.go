package workspace

import (
	"context"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/watch"
)

// maxTold bounds the nodes of one call. A client pages back for older ones.
const maxTold = 200

// FollowActivity calls changed with the nodes that are new or different, until
// ctx ends. It has a watcher of its own, so that a busy gateway never keeps an
// agent's files from coming to rest.
func FollowActivity(ctx context.Context, env *place.Env, changed func([]activity.Node)) {
	reader, wake := activity.NewReader(env), make(chan struct{}, 1)
	watcher := watch.Start(ctx, func([]string) {
		select {
		case wake <- struct{}{}:
		default:
		}
	})
	for {
		fs := discovery.NewFS()
		_, _ = fs.List(activity.Dir(env)) // only so that it is watched
		watcher.Follow([]*discovery.ReadSet{fs.Reads()}, 100*time.Millisecond)
		select {
		case <-ctx.Done():
			return
		case <-wake:
		}
		if nodes, _ := reader.Poll(maxTold, ""); len(nodes) > 0 {
			changed(nodes)
		}
	}
}
