// Command attacher stands in for csi-attacher, whose source cannot be had here. Like it, it turns each
// VolumeAttachment into calls of the driver, under the product's own arguments and service account.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type options struct {
	socket, namespace string
	elect             bool
	timeout           time.Duration
	workers, burst    int
	qps               float64
}

func main() {
	var o options
	flag.StringVar(&o.socket, "csi-address", "/run/csi/socket", "the driver's socket")
	flag.BoolVar(&o.elect, "leader-election", false, "work only while holding the lease")
	flag.StringVar(&o.namespace, "leader-election-namespace", "kube-system", "where the lease is")
	flag.DurationVar(&o.timeout, "timeout", 15*time.Second, "the deadline of a call to the driver")
	flag.IntVar(&o.workers, "worker-threads", 10, "how many attachments change at once")
	flag.Float64Var(&o.qps, "kube-api-qps", 5, "requests a second to the API server")
	flag.IntVar(&o.burst, "kube-api-burst", 10, "requests at once to the API server")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, o); ctx.Err() == nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	config.QPS, config.Burst = float32(o.qps), o.burst
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	connection, err := grpc.NewClient("unix://"+o.socket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
	if err != nil {
		return err
	}
	defer connection.Close()
	plugin, err := csi.NewIdentityClient(connection).GetPluginInfo(ctx, &csi.GetPluginInfoRequest{})
	if err != nil {
		return fmt.Errorf("asking the driver for its name: %w", err)
	}
	a := &attacher{api: api, driver: csi.NewControllerClient(connection), name: plugin.GetName(), timeout: o.timeout}
	if !o.elect {
		a.run(ctx, o.workers)
		return ctx.Err()
	}
	holder, err := os.Hostname()
	if err != nil {
		return err
	}
	lease := meta.ObjectMeta{Namespace: o.namespace, Name: "external-attacher-leader-" + a.plainName()}
	leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{LeaseMeta: lease, Client: api.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: holder}},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 5 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { a.run(ctx, o.workers) },
			OnStoppedLeading: func() {},
		},
	})
	return fmt.Errorf("lost the lease %s", lease.Name)
}

// plainName is the driver's name as the lease and the finalizer have it.
func (a *attacher) plainName() string { return strings.ReplaceAll(a.name, ".", "-") }
