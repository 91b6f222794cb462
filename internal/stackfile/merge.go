package stackfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/azkube/azkube/infra/spec"
)

// effective gives the values that the engine hands to a program, with secrets masked. The engine keeps
// this step in its own module, and not in the SDK. A test through the engine holds the two together.
func effective(project *workspace.Project, file *workspace.ProjectStack) (map[string]string, error) {
	merged := config.Map{}
	maps.Copy(merged, file.Config)
	for _, name := range slices.Sorted(maps.Keys(project.Config)) {
		declared, qualified := project.Config[name], name
		if !strings.Contains(name, ":") {
			qualified = project.Name.String() + ":" + name
		}
		key, err := config.ParseKey(qualified)
		if err == nil {
			err = share(merged, key, declared)
		}
		// An environment may set what the files lack.
		if err == nil && key.Namespace() == "azkube" && file.Environment == nil {
			err = checkDeclared(merged, key, declared)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	// Masked, it would be taken for another subscription.
	if key := config.MustParseKey(spec.SubscriptionKey); merged[key].Secure() {
		delete(merged, key)
	}
	masked, err := merged.Decrypt(config.NewBlindingDecrypter())
	values := map[string]string{}
	for key, value := range masked {
		values[key.String()] = value
	}
	return values, err
}

// share sets one of the project's values, unless the stack has its own. The key may be a path.
func share(merged config.Map, key config.Key, declared workspace.ProjectConfigType) error {
	shared := declared.Default
	if shared == nil {
		shared = declared.Value
	}
	if _, own, err := merged.Get(key, true); own || shared == nil || err != nil {
		return err
	}
	switch shared.(type) {
	case string, int, bool:
		return merged.Set(key, config.NewValue(fmt.Sprint(shared)), true)
	}
	shared, err := workspace.SimplifyMarshalledValue(shared)
	if err != nil {
		return err
	}
	text, err := json.Marshal(shared)
	if err != nil {
		return err
	}
	return merged.Set(key, config.NewObjectValue(string(text)), true)
}

// checkDeclared refuses what the engine would: a declared key that is missing, or has another type.
func checkDeclared(merged config.Map, key config.Key, declared workspace.ProjectConfigType) error {
	value, set, err := merged.Get(key, true)
	switch {
	case err != nil:
		return err
	case !set:
		return fmt.Errorf("is declared without a value, so each stack file must set %s", key)
	case !declared.IsExplicitlyTyped():
		return nil
	}
	content, err := value.Value(config.NewBlindingDecrypter())
	var typed any = content
	if err == nil && value.Object() {
		err = json.Unmarshal([]byte(content), &typed)
	}
	if err == nil && !workspace.ValidateConfigValue(declared.TypeName(), declared.Items, typed) {
		typeName := workspace.InferFullTypeName(declared.TypeName(), declared.Items)
		return fmt.Errorf("is declared as %s, which the stack's value is not", typeName)
	}
	return err
}
