package native

import (
	"regexp"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/azkube/azkube/infra/spec"
)

// An invoke's error reaches the program as text only.
var notFound = regexp.MustCompile(`Status(Code)?=404\b|RESPONSE 404\b|(Code="|ERROR CODE: )\w*NotFound`)

// IsNotFound reports whether a lookup failed because the resource, or what holds it, does not exist.
func IsNotFound(err error) bool { return err != nil && notFound.MatchString(err.Error()) }

// Steady returns a value that Azure computes once. The provider's preview calls such a value unknown
// whenever its resource is updated, which would show every dependant as changing. So a preview looks
// it up, if the resource exists.
func Steady(ctx *pulumi.Context, resource pulumi.CustomResource, value pulumi.StringOutput, lookup func(spec.ID) (string, error)) pulumi.StringOutput {
	if !ctx.DryRun() {
		return value
	}
	return resource.ID().ApplyT(func(id pulumi.ID) (string, error) { return lookup(spec.ID(id)) }).(pulumi.StringOutput)
}

// Await returns an output's text. A program decides on resources by such values, which it may not do inside an ApplyT.
func Await(ctx *pulumi.Context, output pulumi.Output) (text string, known bool, err error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), output)
	text, _ = result.Value.(string)
	return text, result.Known, err
}

// NameOf is a resource's name as a value that waits for the resource, and that every preview knows.
func NameOf(resource pulumi.Resource, name string) pulumi.StringOutput {
	return resource.URN().ApplyT(func(pulumi.URN) string { return name }).(pulumi.StringOutput)
}

// KeepAddress ignores what would replace a public address, or fail its update. Azure may give it zones,
// and notes a gateway that uses it. After an abandoned write, a refresh takes the defaults for drift too.
func KeepAddress() pulumi.ResourceOption {
	return pulumi.IgnoreChanges([]string{"zones", "natGateway", "sku", "publicIPAddressVersion"})
}

// NextAttempt is the number to send to a resource whose live attempt is given. A refresh erases a
// failure from the state, and an identical request reruns nothing, so a failure must change it.
func NextAttempt(live string, failed bool) string {
	attempt, _ := strconv.Atoi(live) // A resource that never failed has none.
	if failed {
		attempt++
	}
	return strconv.Itoa(attempt)
}

// Deref gives the zero value for an output that Azure left out.
func Deref[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
