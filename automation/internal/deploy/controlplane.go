package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/automation/internal/controlplane"
	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/infra/names"
)

// RunsScripts is false for simulated machines with nothing behind them.
func (s *Stack) RunsScripts() bool { return s.hasMachines() }

// ControlPlane operates the masters of a cluster that azkube itself has installed.
func (s *Stack) ControlPlane(ctx context.Context) (controlplane.Cluster, error) {
	outputs, err := s.Outputs()
	if err != nil {
		return controlplane.Cluster{}, engine.Invalidf("%w", err)
	}
	if !outputs.Record.Managed {
		return controlplane.Cluster{}, engine.Invalidf("distribution %s runs its control plane itself: use its own tools", outputs.Record.Distribution)
	}
	loaded, err := s.Load(ctx)
	if err != nil {
		return controlplane.Cluster{}, err
	}
	client, err := s.azure(ctx)
	if err != nil {
		return controlplane.Cluster{}, err
	}
	cluster := controlplane.Cluster{
		Azure: client, Name: loaded.Cluster.Name, Prefix: names.Default(loaded.Cluster, "").Masters, Say: s.Logf,
		GroupID: "/subscriptions/" + outputs.SubscriptionID + "/resourceGroups/" + outputs.ResourceGroup,
		Backups: azure.Container{AccountID: loaded.Cluster.Backup.StorageAccountID, Name: loaded.Cluster.Backup.Container},
	}
	for _, master := range outputs.Record.Masters {
		cluster.Settled = append(cluster.Settled, master.Name)
	}
	return cluster, nil
}

// RenewAdmin issues a new certificate for the kubeconfig. That takes an update, which must not bring
// changes with it that nobody has reviewed.
func (s *Stack) RenewAdmin(ctx context.Context) error {
	_, err := s.Up(ctx, UpOptions{RenewAdmin: true, SkipPreflight: true, Confirm: func(preview Result) error {
		// A roll that waits may be waiting for this very certificate.
		if slices.ContainsFunc(preview.Steps, func(step engine.Step) bool {
			return strings.HasPrefix(step.Type, engine.AzurePrefix) && step.Type != instanceType
		}) {
			return errors.New("the stack has other changes waiting: apply or revert them, then renew again")
		}
		return nil
	}})
	if err != nil {
		// Not wrapped: the masters have changed, so this is none of the failures that change nothing.
		return fmt.Errorf("renewing the admin certificate: %s", err.Error())
	}
	return nil
}

// KubeconfigExpiry is when the admin certificate ends.
func (s *Stack) KubeconfigExpiry() (time.Time, error) {
	kubeconfig, err := s.Kubeconfig()
	if err != nil {
		return time.Time{}, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return time.Time{}, err
	}
	chain, err := cert.ParseCertsPEM(config.CertData)
	if err != nil {
		return time.Time{}, err
	}
	return chain[0].NotAfter, nil
}

// WarnOfExpiry warns from a month before.
func (s *Stack) WarnOfExpiry(what string, expiry time.Time) {
	if expiry.Before(s.options.Now().AddDate(0, 1, 0)) {
		s.Warn(fmt.Sprintf("%s: valid until %s; run `azkube certs renew`", what, expiry.Format(time.DateOnly)))
	}
}
