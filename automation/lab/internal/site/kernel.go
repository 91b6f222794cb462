//go:build linux

package site

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// kernel changes the hub's network.
type kernel struct{ cache string }

// IP runs commands of iproute2.
func (kernel) IP(commands ...string) error { return ip(commands...) }

// Table replaces all the rules of an iptables table.
func (k kernel) Table(name string, rules ...string) error {
	command := k.iptables("iptables-nft-restore")
	command.Stdin = strings.NewReader("*" + name + "\n" + strings.Join(rules, "\n") + "\nCOMMIT\n")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("setting the hub's %s table to %q: %w: %s", name, rules, err, output)
	}
	return nil
}

// iptables runs one of the hosts' own programs, since the machine may have none.
func (k kernel) iptables(program string, arguments ...string) *exec.Cmd {
	return exec.Command("chroot", append([]string{filepath.Join(k.cache, "base"), "/usr/sbin/" + program}, arguments...)...)
}

// ip runs commands of iproute2 in the hub.
func ip(commands ...string) error {
	command := exec.Command("ip", "-batch", "-")
	command.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, output)
	}
	return nil
}
