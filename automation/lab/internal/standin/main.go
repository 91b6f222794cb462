// Command standin takes the place of pause and of the cluster autoscaler, by the name it is called by.
// As the autoscaler it runs under the product's own manifest and service account, and scales nothing.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

func main() {
	// kubeadm's upgrade runs `pause -v`.
	if len(os.Args) == 2 && os.Args[1] == "-v" {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if name := filepath.Base(os.Args[0]); name == "cluster-autoscaler" {
		healthy := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
		go func() { log.Fatal(http.ListenAndServe(option("address"), healthy)) }()
		go func() { log.Fatal(holdLease(name)) }()
	}
	<-ctx.Done()
}

// option returns the value of --name=value.
func option(name string) string {
	for _, argument := range os.Args[1:] {
		if value, ok := strings.CutPrefix(argument, "--"+name+"="); ok {
			return value
		}
	}
	return ""
}
