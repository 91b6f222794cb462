package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	claimName         = "data"
	volumeSize        = "1Gi"
	defaultAnnotation = "storageclass.kubernetes.io/is-default-class"
	nodeAnnotation    = "volume.kubernetes.io/selected-node"
)

func (t *trial) checkVolume(ctx context.Context) (string, error) {
	class, err := t.defaultClass(ctx)
	if err != nil {
		return "", err
	}
	if err := create(ctx, t, "StorageClass", t.Client.StorageV1().StorageClasses(), t.copyClass(class)); err != nil {
		return "", err
	}
	if err := create(ctx, t, "claim", t.Client.CoreV1().PersistentVolumeClaims(t.name), t.newClaim()); err != nil {
		return "", err
	}
	node := t.nodes.server()
	pod := t.newPod("volume", node, "store", dataPath, t.name)
	mount(pod, corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName},
	})
	failure, err := t.probe(ctx, pod)
	switch {
	case failure != "":
		return "", fmt.Errorf("a pod on %s cannot use its disk (%s): the driver mounts it read-only, "+
			"or ignores the pod's fsGroup", node.Name, failure)
	case err != nil && ctx.Err() != nil && pod.Spec.NodeName == "":
		// The scheduler holds a pod back until its disk exists.
		return "", cmp.Or(t.whyNoDisk(ctx, class), err)
	}
	return fmt.Sprintf("a pod on %s writes to a new disk of class %s", node.Name, class.Name), err
}

// defaultClass is the newest that is marked, as for a claim that names none.
func (t *trial) defaultClass(ctx context.Context) (class *storagev1.StorageClass, err error) {
	var classes *storagev1.StorageClassList
	err = t.until(ctx, func() (bool, error) {
		classes, err = t.Client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		return err == nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the StorageClasses: %w", err)
	}
	for _, candidate := range classes.Items {
		newer := class == nil || class.CreationTimestamp.Before(&candidate.CreationTimestamp)
		if candidate.Annotations[defaultAnnotation] == "true" && newer {
			class = &candidate
		}
	}
	if class == nil {
		return nil, errors.New("no StorageClass is the default, so a claim gets no disk: annotate one with " +
			defaultAnnotation + "=true")
	}
	return class, nil
}

// copyClass makes the same disks under another name. With the original, the claim could bind to a volume that
// somebody has prepared, and delete it, or leave its own disk behind under the policy Retain.
func (t *trial) copyClass(class *storagev1.StorageClass) *storagev1.StorageClass {
	own := class.DeepCopy()
	own.ObjectMeta = metav1.ObjectMeta{Name: t.name, Labels: map[string]string{runLabel: "true"}}
	own.ReclaimPolicy = new(corev1.PersistentVolumeReclaimDelete)
	// The pod's node is chosen already, and the disk must be in its zone.
	own.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	return own
}

func (t *trial) newClaim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: claimName},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &t.name,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(volumeSize)},
			},
		},
	}
}

// awaitsDisk reports whether the scheduler has asked for the claim's disk, and none has come yet.
func (t *trial) awaitsDisk(ctx context.Context) bool {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	claim, err := t.Client.CoreV1().PersistentVolumeClaims(t.name).Get(ctx, claimName, metav1.GetOptions{})
	return err == nil && claim.Annotations[nodeAnnotation] != "" && claim.Spec.VolumeName == ""
}

// whyNoDisk is nil if the fault lies elsewhere.
func (t *trial) whyNoDisk(ctx context.Context, class *storagev1.StorageClass) error {
	var cause string
	if warning := t.lastWarning(ctx, "PersistentVolumeClaim", claimName); warning.Reason == "ProvisioningFailed" {
		cause = azureCause(warning.Message)
	} else if t.awaitsDisk(ctx) {
		cause = "the controller of " + class.Provisioner + " reports no fault, so it is down or slow: " +
			"read its log in kube-system"
	} else {
		return nil
	}
	return fmt.Errorf("the claim has no disk after %s: %s", t.Timeout, cause)
}
