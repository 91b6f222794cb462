package verify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func inState(phase corev1.PodPhase, state corev1.ContainerState) corev1.PodStatus {
	return corev1.PodStatus{
		Phase:             phase,
		Conditions:        []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{Name: "probe", State: state}},
	}
}

func exited(code int32, message string) corev1.PodStatus {
	ended := &corev1.ContainerStateTerminated{ExitCode: code, Message: message}
	return inState(corev1.PodFailed, corev1.ContainerState{Terminated: ended})
}

func waiting(reason string) corev1.PodStatus {
	return inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
}

// sdkError has the layout in which the Azure SDK reports a refusal.
func sdkError(code string) string {
	rule := "\n" + strings.Repeat("-", 80) + "\n"
	return "PUT https://management.azure.com/" + strings.Repeat("long/", 100) + rule +
		"RESPONSE 403: 403 Forbidden\nERROR CODE: " + code + rule + `{"message": "the details"}`
}

// Each case breaks several checks at once, which also shows that they do not depend on each other.
func testCauses(t *testing.T, api kubernetes.Interface) {
	unschedulable := corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "Too many pods"},
	}}
	for name, test := range map[string]struct {
		faults
		causes map[string]string
	}{
		"probes fail and Azure refuses": {
			faults{
				statuses: map[string]corev1.PodStatus{
					"dns":    exited(1, "nc: bad address 'kubernetes.default'"),
					"client": exited(1, "timed out"),
					"egress": exited(1, "nc: timed out"),
				},
				noAddress: true, noDisk: true,
				warnings: map[string]corev1.Event{
					"Service/web":                {Reason: "SyncLoadBalancerFailed", Message: sdkError("AuthorizationFailed")},
					"PersistentVolumeClaim/data": {Reason: "ProvisioningFailed", Message: sdkError("QuotaExceeded")},
				},
			},
			map[string]string{
				"dns":           "failed .*kube-dns has no ready endpoint",
				"pod-to-pod":    "failed a pod on b does not reach one on a .*UDP 8472",
				"egress":        "failed .*registry.k8s.io:443 .*NAT gateway",
				"load-balancer": "failed .*identity lacks a role.*AuthorizationFailed.*the details",
				"volume":        "failed the claim has no disk .*a quota",
			},
		},
		"controllers are silent": {
			faults{
				statuses: map[string]corev1.PodStatus{
					"dns":    exited(1, "nc: can't connect to remote host"),
					"client": {Phase: corev1.PodPending},
					"egress": exited(1, "nc: bad address 'registry.k8s.io'"),
				},
				noAddress: true, noDisk: true,
			},
			map[string]string{
				"dns":           "failed .*suspect kube-proxy",
				"pod-to-pod":    "failed .*kube-scheduler",
				"egress":        "failed .*virtual network's DNS servers",
				"load-balancer": "failed .*cloud-controller-manager reports no fault",
				"volume":        "failed .*disk.csi.azure.com reports no fault",
			},
		},
		"pods do not start": {
			faults{
				statuses: map[string]corev1.PodStatus{
					"dns":    waiting("ImagePullBackOff"),
					"client": waiting("ContainerCreating"),
					"egress": unschedulable,
					"volume": waiting("ContainerCreating"),
				},
				silent: true,
				warnings: map[string]corev1.Event{
					"Pod/client": {Reason: "FailedCreatePodSandBox", Message: "no subnet.env"},
					"Pod/volume": {Reason: "FailedAttachVolume", Message: sdkError("RequestDisallowedByPolicy")},
				},
			},
			map[string]string{
				"dns":           "failed .*cannot pull registry.k8s.io/.*mirrors.images",
				"pod-to-pod":    "failed .*pod network gives it no address: no subnet.env",
				"egress":        "failed .*no room for it: Too many pods",
				"load-balancer": "failed .*" + address + ".*i/o timeout.*blocks port 80",
				"volume":        "failed .*not attached: an Azure Policy",
			},
		},
		"the rest": {
			faults{
				statuses: map[string]corev1.PodStatus{
					"dns":    exited(128, "exec format error"),
					"volume": exited(1, "dd: Permission denied"),
				},
				silent: true, noEndpoints: true,
			},
			map[string]string{
				"dns":           "failed pod dns could not run its probe: exec format error",
				"load-balancer": "failed .*no ready endpoint",
				"volume":        "failed .*Permission denied.*fsGroup",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			scene{Cluster: Cluster{Timeout: shortTimeout}, faults: test.faults}.run(t.Context(), t, api).
				expect(t, test.causes)
		})
	}
	t.Run("CoreDNS is ready and the pod network is not", func(t *testing.T) { testBrokenNode(t, api) })
}

func testBrokenNode(t *testing.T, api kubernetes.Interface) {
	slices, pods := api.DiscoveryV1().EndpointSlices("kube-system"), api.CoreV1().Pods("kube-system")
	_, err := slices.Create(t.Context(), endpoints("kube-dns"), metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "flannel-x"},
		Spec:       corev1.PodSpec{NodeName: "b", Containers: []corev1.Container{{Name: "flannel", Image: "flannel"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	broken := faults{statuses: map[string]corev1.PodStatus{"dns": exited(1, "nc: bad address 'kubernetes.default'")}}
	scene{faults: broken}.run(t.Context(), t, api).
		expect(t, map[string]string{"dns": "failed .*CoreDNS is ready.*not ready in kube-system: flannel-x"})
	assert.NoError(t, slices.Delete(t.Context(), "kube-dns", atOnce))
	assert.NoError(t, pods.Delete(t.Context(), "flannel-x", atOnce))
}
