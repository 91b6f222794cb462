package stacks

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/crypto/ssh"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
)

// machine turns a shape into the components' terms.
func (b *build) machine(shape change.Shape) components.Machine {
	config, dataDisks := shape.Machine()
	image := config.Image
	machine := components.Machine{
		Size: string(config.VMSize), Zones: config.Zones, OSDisk: components.Disk(config.OSDisk), SecureBoot: config.SecureBoot, Spot: shape.Spot,
		Image:    components.Image{Publisher: image.Publisher, Offer: image.Offer, SKU: image.SKU, Version: image.Version, ID: image.ID, Plan: config.ImagePlan},
		Security: map[string]components.Security{spec.TrustedLaunch: components.TrustedLaunch, spec.Confidential: components.Confidential}[config.Security],
	}
	if image == (spec.Image{}) {
		machine.Image.ID = b.importedImageID()
	}
	for _, disk := range dataDisks {
		machine.DataDisks = append(machine.DataDisks, components.Disk(disk))
	}
	return machine
}

// setup is what all machines share.
func (b *build) setup(subnetID pulumi.StringInput, role distro.Role, identity identity) components.Setup {
	_, managed := b.managed()
	setup := components.Setup{
		SubnetID: subnetID, User: b.Cluster.SSH.User, PublicKeys: b.publicKeys, MachineTags: role.Tags, After: slices.Clone(b.beforeMachines),
		PublicAddress: b.Cluster.SSH.Access == spec.SSHPublic,
		// A pod network that is not ours may route pods' own addresses.
		IPForwarding: !managed || b.Cluster.Network.CNI == spec.CNINone,
	}
	if role.Identity {
		setup.IdentityID = identity.id
	}
	if b.Cluster.Network.IsExisting() {
		setup.SecurityGroupID = b.securityGroup.ID
	}
	return setup
}

func (b *build) mastersSetup() components.Setup {
	subnetID := b.mastersSubnetID
	if b.Kind.Profile.SharedSubnet {
		subnetID = b.nodesSubnetID
	}
	setup := b.setup(subnetID, b.needs.Masters, b.mastersIdentity)
	setup.BackendPoolIDs = b.backendPoolIDs
	return setup
}

// chooseKeys makes up a key if the user gave none, since Azure demands one. Its private half is dropped.
func (b *build) chooseKeys() error {
	if b.publicKeys = b.Cluster.SSH.PublicKeys; len(b.publicKeys) > 0 {
		return nil
	}
	public, _, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return err
	}
	kept, err := remember(b.memory, "unusable-login-key", strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), false)
	b.publicKeys = []string{kept}
	return err
}

// pinnedBoot is stored in the state.
type pinnedBoot struct {
	CustomData string `json:"customData"`
	// Script is compressed, since the state holds it again for each single VM.
	Script []byte `json:"script"`
}

// boot gives machines the boot data that was first made for these settings, so that a release of azkube
// with other scripts changes no running pool.
func (b *build) boot(setup *components.Setup, name, revision string, boot distro.Boot) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(boot.Script.Inline()))
	if err = errors.Join(err, packer.Close()); err != nil {
		return fmt.Errorf("compressing the script of %s: %w", name, err)
	}
	pinned := pinnedBoot{boot.CustomData, packed.Bytes()}
	fresh, err := json.Marshal(pinned)
	if err != nil {
		return err
	}
	kept, known, err := b.memory.secret("boot-"+name, b.known(string(fresh)), false,
		pulumi.ReplacementTrigger(b.known(spec.Digest(revision, boot.Script.Revision))))
	if err == nil && known {
		err = json.Unmarshal([]byte(kept), &pinned)
	}
	if pinned.CustomData != "" {
		setup.CustomData = b.known(pinned.CustomData)
	}
	if boot.Script.Source != "" {
		setup.Extension = &components.Extension{Script: b.known(string(pinned.Script)), Revision: revision}
	}
	setup.MachineTags = distro.MergeTags(setup.MachineTags, boot.Tags)
	return err
}

func script(from distro.Script, err error) (components.Script, error) {
	to := components.Script{Source: from.Source, Revision: from.Revision}
	for _, secret := range from.Secrets {
		to.Secrets = append(to.Secrets, components.Secret(secret))
	}
	return to, err
}
