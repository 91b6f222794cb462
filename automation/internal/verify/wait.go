package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// graceTime is for requests that must still be made once a check's own time is up.
const graceTime = 30 * time.Second

func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), graceTime)
}

// errOutOfTime ends a wait in which the API answered, so that the cause can be looked for in the cluster.
var errOutOfTime = errors.New("the time is up")

// until repeats a look until it is done, and outlasts an API server's restart. When ctx ends first, it returns
// the error of the last look that ran to its end, or else errOutOfTime.
func (t *trial) until(ctx context.Context, look func() (done bool, err error)) error {
	last := errOutOfTime
	for {
		done, err := look()
		if done {
			return err
		}
		if ctx.Err() == nil {
			last = cmp.Or(err, errOutOfTime)
		}
		if !t.pause(ctx, 1) {
			return last
		}
	}
}

// pause is false if ctx ends first.
func (t *trial) pause(ctx context.Context, ticks time.Duration) bool {
	select {
	case <-time.After(ticks * t.tick):
		return true
	case <-ctx.Done():
		return false
	}
}

type creator[T metav1.Object] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// create makes an object unless it exists. An interrupt does not cut a request short, because the object could
// then appear after the cleanup has looked for it.
func create[T metav1.Object](ctx context.Context, t *trial, kind string, client creator[T], object T) error {
	err := t.until(ctx, func() (bool, error) {
		if ctx.Err() != nil {
			return false, nil
		}
		request, cancel := withGrace(ctx)
		defer cancel()
		_, err := client.Create(request, object, metav1.CreateOptions{})
		switch {
		case err == nil, apierrors.IsAlreadyExists(err):
			return true, nil
		case strings.Contains(err.Error(), `serviceaccount "default" not found`):
			// A new namespace gets its account a moment later.
			return false, fmt.Errorf("kube-controller-manager seems to be down: %w", err)
		case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
			return true, fmt.Errorf("an admission policy or a quota refuses it: %w", err)
		}
		return false, err
	})
	if err != nil {
		return fmt.Errorf("creating %s %s: %w", kind, object.GetName(), err)
	}
	return nil
}
