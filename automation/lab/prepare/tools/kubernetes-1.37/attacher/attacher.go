package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	core "k8s.io/api/core/v1"
	storage "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
)

// nodeAnnotation keeps the driver's name for the node, which may be gone by the time of the detach.
const nodeAnnotation = "csi.alpha.kubernetes.io/node-id"

type attacher struct {
	api     kubernetes.Interface
	driver  csi.ControllerClient
	name    string
	timeout time.Duration
}

func (a *attacher) finalizer() string { return "external-attacher/" + a.plainName() }

func (a *attacher) run(ctx context.Context, workers int) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, 5*time.Minute))
	defer queue.ShutDown()
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(a.api.StorageV1().RESTClient(), "volumeattachments", "", fields.Everything()),
		ObjectType:    &storage.VolumeAttachment{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(added any) { queue.Add(added.(*storage.VolumeAttachment).Name) },
			// Other updates are our own, and a failure that retried itself at once would never pause.
			UpdateFunc: func(before, after any) {
				now := after.(*storage.VolumeAttachment)
				if old := before.(*storage.VolumeAttachment); old.UID != now.UID || !old.DeletionTimestamp.Equal(now.DeletionTimestamp) {
					queue.Add(now.Name)
				}
			},
		},
	})
	for range workers {
		go a.work(ctx, queue)
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := a.releaseVolumes(ctx); err != nil {
			log.Print(err)
		}
	}, 3*time.Second)
	informer.RunWithContext(ctx)
}

func (a *attacher) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) {
	for name, ended := queue.Get(); !ended; name, ended = queue.Get() {
		if err := a.sync(ctx, name); err != nil {
			log.Printf("%s: %v", name, err)
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
		}
		queue.Done(name)
	}
}

// sync attaches or detaches, and records a failure where the pod's events will show it.
func (a *attacher) sync(ctx context.Context, name string) error {
	attachments := a.api.StorageV1().VolumeAttachments()
	attachment, err := attachments.Get(ctx, name, meta.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && attachment.Spec.Attacher != a.name {
		return nil
	} else if err != nil {
		return err
	}
	leaving := attachment.DeletionTimestamp != nil
	switch {
	case leaving && slices.Contains(attachment.Finalizers, a.finalizer()):
		err = a.detach(ctx, attachment)
	case !leaving && !attachment.Status.Attached:
		err = a.attach(ctx, attachment)
	}
	if err == nil {
		return nil
	}
	failure := &storage.VolumeError{Time: meta.Now(), Message: fmt.Sprintf("%.1000s", err)}
	return errors.Join(err, update(ctx, name, attachments.Get, attachments.UpdateStatus, func(live *storage.VolumeAttachment) {
		if leaving {
			live.Status.DetachError = failure
		} else {
			live.Status.AttachError = failure
		}
	}))
}

func (a *attacher) attach(ctx context.Context, attachment *storage.VolumeAttachment) error {
	attachments, volumes := a.api.StorageV1().VolumeAttachments(), a.api.CoreV1().PersistentVolumes()
	volume, err := a.volume(ctx, attachment)
	if err != nil {
		return err
	}
	if volume.DeletionTimestamp != nil {
		return fmt.Errorf("volume %s is being deleted", volume.Name)
	}
	node, err := a.nodeID(ctx, attachment.Spec.NodeName)
	if err != nil {
		return err
	}
	// Both finalizers come first: neither object may vanish while a disk could be attached.
	err = errors.Join(
		update(ctx, volume.Name, volumes.Get, volumes.Update, func(live *core.PersistentVolume) { a.hold(&live.ObjectMeta) }),
		update(ctx, attachment.Name, attachments.Get, attachments.Update, func(live *storage.VolumeAttachment) {
			a.hold(&live.ObjectMeta)
			meta.SetMetaDataAnnotation(&live.ObjectMeta, nodeAnnotation, node)
		}))
	if err != nil {
		return err
	}
	call, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	published, err := a.driver.ControllerPublishVolume(call, &csi.ControllerPublishVolumeRequest{
		VolumeId: volume.Spec.CSI.VolumeHandle, NodeId: node,
		VolumeCapability: capability(volume.Spec), VolumeContext: volume.Spec.CSI.VolumeAttributes,
	})
	if err != nil {
		return err
	}
	log.Printf("attached %s to %s", volume.Name, node)
	return update(ctx, attachment.Name, attachments.Get, attachments.UpdateStatus, func(live *storage.VolumeAttachment) {
		live.Status = storage.VolumeAttachmentStatus{Attached: true, AttachmentMetadata: published.GetPublishContext()}
	})
}

func (a *attacher) detach(ctx context.Context, attachment *storage.VolumeAttachment) error {
	volume, err := a.volume(ctx, attachment)
	if err != nil {
		return err
	}
	node := attachment.Annotations[nodeAnnotation]
	call, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	request := &csi.ControllerUnpublishVolumeRequest{VolumeId: volume.Spec.CSI.VolumeHandle, NodeId: node}
	if _, err := a.driver.ControllerUnpublishVolume(call, request); err != nil {
		return err
	}
	log.Printf("detached %s from %s", volume.Name, node)
	attachments := a.api.StorageV1().VolumeAttachments()
	return update(ctx, attachment.Name, attachments.Get, attachments.Update, func(live *storage.VolumeAttachment) {
		a.release(&live.ObjectMeta)
	})
}

// releaseVolumes lets go of the deleted volumes that no attachment names.
func (a *attacher) releaseVolumes(ctx context.Context) error {
	volumes := a.api.CoreV1().PersistentVolumes()
	list, err := volumes.List(ctx, meta.ListOptions{})
	if err != nil {
		return err
	}
	for _, volume := range list.Items {
		if volume.DeletionTimestamp == nil || !slices.Contains(volume.Finalizers, a.finalizer()) {
			continue
		}
		attachments, err := a.api.StorageV1().VolumeAttachments().List(ctx, meta.ListOptions{})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(attachments.Items, func(other storage.VolumeAttachment) bool { return volumeName(&other) == volume.Name }) {
			continue
		}
		err = update(ctx, volume.Name, volumes.Get, volumes.Update, func(live *core.PersistentVolume) { a.release(&live.ObjectMeta) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attacher) hold(object *meta.ObjectMeta) {
	if !slices.Contains(object.Finalizers, a.finalizer()) {
		object.Finalizers = append(object.Finalizers, a.finalizer())
	}
}

func (a *attacher) release(object *meta.ObjectMeta) {
	object.Finalizers = slices.DeleteFunc(object.Finalizers, func(name string) bool { return name == a.finalizer() })
}

func volumeName(attachment *storage.VolumeAttachment) string {
	if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
		return *name
	}
	return ""
}

func (a *attacher) volume(ctx context.Context, attachment *storage.VolumeAttachment) (*core.PersistentVolume, error) {
	volume, err := a.api.CoreV1().PersistentVolumes().Get(ctx, volumeName(attachment), meta.GetOptions{})
	if err == nil && volume.Spec.CSI == nil {
		err = fmt.Errorf("the lab's attacher takes only CSI volumes, and %s is none", volume.Name)
	}
	return volume, err
}

func (a *attacher) nodeID(ctx context.Context, name string) (string, error) {
	node, err := a.api.StorageV1().CSINodes().Get(ctx, name, meta.GetOptions{})
	if err != nil {
		return "", err
	}
	for _, driver := range node.Spec.Drivers {
		if driver.Name == a.name {
			return driver.NodeID, nil
		}
	}
	return "", fmt.Errorf("node %s has not registered the driver %s", name, a.name)
}

func capability(volume core.PersistentVolumeSpec) *csi.VolumeCapability {
	mode := csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER
	if slices.Contains(volume.AccessModes, core.ReadWriteMany) {
		mode = csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
	} else if slices.Contains(volume.AccessModes, core.ReadOnlyMany) {
		mode = csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
	}
	wanted := &csi.VolumeCapability{AccessMode: &csi.VolumeCapability_AccessMode{Mode: mode}}
	if volume.VolumeMode != nil && *volume.VolumeMode == core.PersistentVolumeBlock {
		wanted.AccessType = &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}
	} else {
		wanted.AccessType = &csi.VolumeCapability_Mount{
			Mount: &csi.VolumeCapability_MountVolume{FsType: volume.CSI.FSType, MountFlags: volume.MountOptions}}
	}
	return wanted
}

// update edits an object, and again if somebody else wrote it in between.
func update[T any](ctx context.Context, name string, get func(context.Context, string, meta.GetOptions) (*T, error),
	put func(context.Context, *T, meta.UpdateOptions) (*T, error), edit func(*T)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := get(ctx, name, meta.GetOptions{})
		if err != nil {
			return err
		}
		edit(live)
		_, err = put(ctx, live, meta.UpdateOptions{})
		return err
	})
}
