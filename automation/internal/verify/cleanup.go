package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// cleanUp deletes runs by name, and waits until Azure has taken back what they held. An interrupt does not end it.
func (t *trial) cleanUp(interruptible context.Context, names []string) (string, error) {
	t.Say("Deleting %s, and waiting until Azure has released the address and the disk.", strings.Join(names, ", "))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(interruptible), 2*t.Timeout)
	defer cancel()
	go func() {
		select {
		case <-t.Abort:
			cancel()
		case <-ctx.Done():
		}
	}()
	if interruptible.Err() != nil {
		t.awaitProvisioning(ctx)
	}

	var left []string
	err := t.until(ctx, func() (_ bool, err error) {
		// Even after an abort, the deletion is asked for and the remains are named.
		ctx, cancel := withGrace(ctx)
		defer cancel()
		if err = t.remove(ctx, names); err == nil {
			left, err = t.remains(ctx, names)
		}
		return err == nil && len(left) == 0, err
	})
	switch {
	case err == nil:
		return "nothing is left of " + strings.Join(names, ", "), nil
	case len(left) > 0:
		return "", errors.New("still there, and deleted as soon as the cluster can: " + strings.Join(left, "; "))
	}
	return "", fmt.Errorf("%s may be left, with an address and a disk; the next `azkube verify` deletes it: %w",
		strings.Join(names, ", "), err)
}

// awaitProvisioning lets a disk that is being made arrive. Its volume would otherwise appear after the last look.
func (t *trial) awaitProvisioning(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout/5)
	defer cancel()
	// If it takes longer, the driver still deletes the disk of a claim that is gone.
	_ = t.until(ctx, func() (bool, error) { return !t.awaitsDisk(ctx), nil })
}

// remove takes the class first, so that a run killed in between can still be found by its namespace.
func (t *trial) remove(ctx context.Context, names []string) error {
	for _, name := range names {
		err := t.Client.StorageV1().StorageClasses().Delete(ctx, name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting StorageClass %s: %w", name, err)
		}
		err = t.Client.CoreV1().Namespaces().Delete(ctx, name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting namespace %s: %w", name, err)
		}
	}
	return nil
}

// remains relies on the controllers: they let a Service or a volume go only once Azure's part of it is deleted.
func (t *trial) remains(ctx context.Context, names []string) (left []string, err error) {
	for _, name := range names {
		if _, err := t.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading namespace %s: %w", name, err)
		}
		left = append(left, "namespace "+name)
		services, err := t.Client.CoreV1().Services(name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing the Services of %s: %w", name, err)
		}
		for _, service := range services.Items {
			left = append(left, describeService(service))
		}
	}
	volumes, err := t.Client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the volumes: %w", err)
	}
	for _, volume := range volumes.Items {
		if slices.Contains(names, volume.Spec.StorageClassName) {
			left = append(left, describeVolume(volume))
		}
	}
	return left, nil
}

func describeService(service corev1.Service) string {
	text := "Service " + service.Namespace + "/" + service.Name
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		text += " with the address " + ingress.IP
	}
	return text + " (read the log of cloud-controller-manager)"
}

func describeVolume(volume corev1.PersistentVolume) string {
	text := "volume " + volume.Name
	if volume.Spec.CSI != nil {
		text += " with the disk " + volume.Spec.CSI.VolumeHandle
	}
	return text + " (read the log of the disk driver's controller)"
}
