package openshift

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificates "k8s.io/api/certificates/v1"

	"github.com/azkube/azkube/internal/run"
)

const (
	nodePrefix   = "system:node:"
	nodesGroup   = "system:nodes"
	bootstrapper = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
)

// errRenewal marks the requests that the cluster's controller manager approves by itself.
var errRenewal = errors.New("it renews a client certificate")

// checkRequest returns the machine whose kubelet must have made a request, or why there is none. Joined
// holds the names of the nodes that the cluster has.
func checkRequest(request certificates.CertificateSigningRequestSpec, machines map[string]run.Node, joined map[string]bool) (string, error) {
	block, _ := pem.Decode(request.Request)
	if block == nil {
		return "", errors.New("it holds no certificate request")
	}
	asked, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || asked.CheckSignature() != nil {
		return "", errors.New("it holds no signed certificate request")
	}
	subject := asked.Subject.CommonName
	if request.SignerName == certificates.KubeAPIServerClientKubeletSignerName && request.Username == subject {
		return "", errRenewal
	}
	name, isNode := strings.CutPrefix(subject, nodePrefix)
	machine, ours := machines[name]
	switch {
	case !isNode || !ours:
		return "", fmt.Errorf("%q is no machine of this stack", subject)
	case !slices.Equal(asked.Subject.Organization, []string{nodesGroup}):
		return "", fmt.Errorf("it asks for the groups %q", asked.Subject.Organization)
	case len(asked.EmailAddresses)+len(asked.URIs) > 0:
		return "", errors.New("it asks for an email address or a URI")
	case request.SignerName == certificates.KubeAPIServerClientKubeletSignerName:
		return name, checkClient(request, asked, joined[name])
	case request.SignerName == certificates.KubeletServingSignerName:
		return name, checkServing(request, asked, machine)
	}
	return "", fmt.Errorf("%q signs no kubelet's certificates", request.SignerName)
}

func checkClient(request certificates.CertificateSigningRequestSpec, asked *x509.CertificateRequest, joined bool) error {
	switch {
	case request.Username != bootstrapper:
		return fmt.Errorf("it comes from %q, not from a new node", request.Username)
	// Anyone in the network can get the bootstrapper's token, and could take over a running node's name.
	case joined:
		return errors.New("that node has already joined; if its machine is new, run `oc delete node` first")
	case len(asked.DNSNames)+len(asked.IPAddresses) > 0:
		return errors.New("a client certificate has no addresses")
	}
	return checkUsages(request.Usages, certificates.UsageClientAuth)
}

func checkServing(request certificates.CertificateSigningRequestSpec, asked *x509.CertificateRequest, machine run.Node) error {
	if request.Username != nodePrefix+machine.Name || !slices.Contains(request.Groups, nodesGroup) {
		return fmt.Errorf("it comes from %q, not from the node itself", request.Username)
	}
	if len(asked.DNSNames)+len(asked.IPAddresses) == 0 {
		return errors.New("it names no address")
	}
	for _, name := range asked.DNSNames {
		if name != machine.Name {
			return fmt.Errorf("%q is not the machine's name", name)
		}
	}
	for _, address := range asked.IPAddresses {
		if text := address.String(); text != machine.PrivateIP && text != machine.PublicIP {
			return fmt.Errorf("%s is not the machine's address", text)
		}
	}
	return checkUsages(request.Usages, certificates.UsageServerAuth)
}

// checkUsages allows key encipherment, which kubelets with RSA keys ask for.
func checkUsages(usages []certificates.KeyUsage, purpose certificates.KeyUsage) error {
	allowed := []certificates.KeyUsage{certificates.UsageDigitalSignature, certificates.UsageKeyEncipherment, purpose}
	if !slices.Contains(usages, purpose) || slices.ContainsFunc(usages, func(usage certificates.KeyUsage) bool { return !slices.Contains(allowed, usage) }) {
		return fmt.Errorf("it asks for the usages %q", usages)
	}
	return nil
}
