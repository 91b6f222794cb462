// Package lab puts real hosts behind the simulated Azure, so that `up` ends with a real cluster.
// It holds only tests, the scenarios under the build tag lab. `make lab-test` runs them; see docs/development/lab.md.
package lab
