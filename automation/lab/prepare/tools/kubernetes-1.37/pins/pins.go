//go:build pins

// Package pins keeps in go.mod what `go test -c` needs for Kubernetes' own tests, which no tool line can name.
package pins

import (
	_ "k8s.io/kubernetes/test/e2e"
)
