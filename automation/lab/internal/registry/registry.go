// Package registry serves the images that prepare.sh assembles, by the pull half of the OCI
// distribution protocol.
package registry

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var route = regexp.MustCompile(`^/v2/([a-z0-9/-]+)/(?:manifests|blobs)/(\w[\w.:-]*)$`)

// Handler serves the images in the folders that match a pattern, each under its own repository and below mirrorPath.
func Handler(folders, mirrorPath string, logf func(format string, args ...any)) http.Handler {
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		match := route.FindStringSubmatch(request.URL.Path)
		if match == nil {
			http.NotFound(response, request)
			return
		}
		repository, digest := strings.TrimPrefix(match[1], mirrorPath+"/"), match[2]
		if !strings.HasPrefix(digest, "sha256:") {
			if digest = resolve(filepath.Join(folders, "tags", repository), match[2]); digest == "" {
				logf("the registry has no %s/%s:%s", request.Host, match[1], match[2])
				http.NotFound(response, request)
				return
			}
		}
		if strings.Contains(request.URL.Path, "/manifests/") {
			response.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		}
		response.Header().Set("Docker-Content-Digest", digest)
		http.ServeFile(response, request, find(filepath.Join(folders, "blobs", digest)))
	})
}

func resolve(repository, tag string) string {
	for _, name := range []string{tag, "any"} {
		if digest, err := os.ReadFile(find(filepath.Join(repository, name))); err == nil {
			return strings.TrimSpace(string(digest))
		}
	}
	return ""
}

// find returns the first file that matches, or else the pattern, which names none.
func find(pattern string) string {
	matches, _ := filepath.Glob(pattern) // The route lets no pattern's characters through.
	return append(matches, pattern)[0]
}
