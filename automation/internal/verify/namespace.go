package verify

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
)

const (
	namePrefix = "azkube-verify-"
	// runLabel is on a run's namespace and StorageClass.
	runLabel = "azkube.io/verify"
	// A run changes this annotation of its namespace every few ticks. That tells it from a killed run, whatever
	// the clocks of the two machines say.
	beatAnnotation = "azkube.io/heartbeat"
	beatTicks      = 5
	silenceTicks   = 30
)

// newName is chosen here and not by the API, so that it is known even if the answer to the create is lost.
func newName() string { return namePrefix + rand.String(6) }

func (t *trial) createNamespace(ctx context.Context) error {
	labels := map[string]string{runLabel: "true", "pod-security.kubernetes.io/enforce": "restricted"}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.name, Labels: labels}}
	return create(ctx, t, "namespace", t.Client.CoreV1().Namespaces(), namespace)
}

// beat shows that the run is alive, until ctx ends.
func (t *trial) beat(ctx context.Context) {
	for count := 1; t.pause(ctx, beatTicks); count++ {
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "%d"}}}`, beatAnnotation, count)
		// The next beat makes up for one that fails.
		_, _ = t.Client.CoreV1().Namespaces().Patch(ctx, t.name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
}

// abandoned finds the namespaces of other runs that stay silent. What it misses, a later run finds.
func (t *trial) abandoned(ctx context.Context) (names []string) {
	before := t.otherBeats(ctx)
	if len(before) == 0 || !t.pause(ctx, silenceTicks) {
		return nil
	}
	for name, beat := range t.otherBeats(ctx) {
		if earlier, known := before[name]; known && earlier == beat {
			t.Say("An earlier run has left the namespace %s, which goes too.", name)
			names = append(names, name)
		}
	}
	return names
}

func (t *trial) otherBeats(ctx context.Context) map[string]string {
	namespaces, err := t.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: runLabel})
	if err != nil {
		return nil
	}
	beats := map[string]string{}
	for _, namespace := range namespaces.Items {
		// The label alone could have been copied to a namespace of somebody's.
		if namespace.Name != t.name && strings.HasPrefix(namespace.Name, namePrefix) {
			beats[namespace.Name] = namespace.Annotations[beatAnnotation]
		}
	}
	return beats
}
