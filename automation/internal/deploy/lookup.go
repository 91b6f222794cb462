package deploy

import "context"

// Subscription is the id of the one that the login leads to.
func (s *Stack) Subscription(ctx context.Context) (string, error) {
	client, err := s.azure(ctx)
	if err != nil {
		return "", err
	}
	return client.Subscription, nil
}

// GroupExists asks Azure itself, and not the state, for a resource group of that subscription.
func (s *Stack) GroupExists(ctx context.Context, name string) (bool, error) {
	client, err := s.azure(ctx)
	if err != nil {
		return false, err
	}
	return client.Exists(ctx, client.GroupID(name))
}

// ConfigPath is the user's stack file. In a simulation, the engine's is a copy.
func (s *Stack) ConfigPath() string { return s.project.StackFile(s.Name) }
