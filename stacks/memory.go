package stacks

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-random/sdk/v4/go/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/internal/run"
)

// memory is what the stack keeps in its state. Outputs are saved only by a successful update; a
// Stash is saved at once.
type memory struct{ ctx *pulumi.Context }

// await returns an output's text. The program decides on resources by such values, which it may not
// do inside an ApplyT.
func await(ctx *pulumi.Context, output pulumi.Output) (text string, known bool, err error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), output)
	text, _ = result.Value.(string)
	return text, result.Known, err
}

func (m *memory) lastRecord() (*change.Record, error) {
	self, err := pulumi.NewStackReference(m.ctx, "previous", &pulumi.StackReferenceArgs{
		Name: pulumi.Sprintf("%s/%s/%s", m.ctx.Organization(), m.ctx.Project(), m.ctx.Stack()),
	})
	if err != nil {
		return nil, err
	}
	output, err := internals.UnsafeAwaitOutput(m.ctx.Context(), self.Outputs)
	if err != nil {
		return nil, fmt.Errorf("reading the stack's last outputs: %w", err)
	}
	outputs, _ := output.Value.(map[string]any)
	var last *change.Record
	err = recode(outputs["record"], &last)
	return last, err
}

// recode converts between a struct and the maps in which the engine holds it.
func recode(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// stash stores text the first time, and returns what is stored. To overwrite is to store it now.
func (m *memory) stash(name string, text pulumi.StringInput, overwrite bool, opts ...pulumi.ResourceOption) (string, bool, error) {
	if overwrite {
		opts = append(opts, pulumi.ReplaceOnChanges([]string{"input"}))
	} else {
		// A Stash keeps its first value anyway, but would show each new input as a change.
		opts = append(opts, pulumi.IgnoreChanges([]string{"input"}))
	}
	stash, err := pulumi.NewStash(m.ctx, name, &pulumi.StashArgs{Input: text}, opts...)
	if err != nil {
		return "", false, err
	}
	return await(m.ctx, stash.Output)
}

// remember is stash for a value that is not secret.
func remember[T any](m *memory, name string, value T, overwrite bool) (stored T, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return stored, err
	}
	kept, _, err := m.stash(name, pulumi.String(text), overwrite)
	if err == nil {
		err = json.Unmarshal([]byte(kept), &stored)
	}
	return stored, err
}

func (m *memory) secret(name string, text pulumi.StringInput, overwrite bool, opts ...pulumi.ResourceOption) (string, bool, error) {
	return m.stash(name, pulumi.ToSecret(text).(pulumi.StringOutput), overwrite,
		append(opts, pulumi.AdditionalSecretOutputs([]string{"input", "output"}))...)
}

// suffix is what makes the cluster's global names unique. A first preview cannot know it.
func (m *memory) suffix() (string, error) {
	id, err := random.NewRandomId(m.ctx, "suffix", &random.RandomIdArgs{ByteLength: pulumi.Int(4)})
	if err != nil {
		return "", err
	}
	suffix, known, err := await(m.ctx, id.Hex)
	if !known && m.ctx.DryRun() {
		suffix = "00000000"
	}
	return suffix, err
}

// secrets implements distro.Secrets.
type secrets struct {
	*memory
	renewAdmin, protect bool
}

func (v *secrets) Keep(name, fresh string) (string, error) {
	admin := name == distro.AdminCertificate
	kept, known, err := v.secret(run.SecretResource(name), pulumi.String(fresh), admin && v.renewAdmin, pulumi.Protect(v.protect && !admin))
	if err == nil && !known {
		err = errors.New("the engine did not return " + name)
	}
	return kept, err
}

func (v *secrets) Random(name string, length int) (string, error) {
	password, err := random.NewRandomPassword(v.ctx, run.SecretResource(name), &random.RandomPasswordArgs{
		Length: pulumi.Int(length), Upper: pulumi.Bool(false), Special: pulumi.Bool(false),
	})
	if err != nil {
		return "", err
	}
	text, known, err := await(v.ctx, password.Result)
	if err != nil || known {
		return text, err
	}
	if !v.ctx.DryRun() {
		return "", errors.New("the engine did not return " + name)
	}
	return distro.ScratchSecrets{}.Random(name, length)
}
