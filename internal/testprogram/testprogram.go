// Package testprogram finds the outside programs with which tests check azkube's work.
package testprogram

import (
	"os"
	"os/exec"
	"testing"
)

// Find returns the path of a program on PATH. Without it the test is skipped by name, except in
// CI, where a skipped test would hide a fault.
func Find(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s on PATH: %v", name, err)
	}
	t.Skipf("needs %s on PATH", name)
	return ""
}
