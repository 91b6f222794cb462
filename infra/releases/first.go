package releases

// First returns the add-on versions that azkube's first release installed on 1.minor. Its stacks did not record them.
func First(minor int) Release {
	release := map[int]Release{
		33: {CloudController: "v1.33.12", Autoscaler: "v1.33.6"},
		34: {CloudController: "v1.34.9", Autoscaler: "v1.34.5"},
		35: {CloudController: "v1.35.9", Autoscaler: "v1.35.2"},
		36: {CloudController: "v1.36.7", Autoscaler: "v1.36.1"},
		37: {CloudController: "v1.37.0", Autoscaler: "v1.37.0"},
	}[minor]
	release.Minor, release.DiskCSI, release.Flannel, release.Cilium = minor, "v1.34.5", "v0.28.9", "v1.19.6"
	return release
}
