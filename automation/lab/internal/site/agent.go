//go:build linux

package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/azkube/azkube/automation/simulator"
)

// A Run is a script that the agent of a host was given.
type Run struct{ Host, Name string }

// Runs lists the scripts so far, in order of their start.
func (s *Site) Runs() []Run {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.runs)
}

// BeforeScript sets the function, or nil, that may damage a booted host before each script.
func (s *Site) BeforeScript(hook func(simulator.Machine, simulator.Script)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.hook = hook
}

// Run runs a script as Azure's agent does: from a file, as root without a HOME, with its output in
// files, and as soon as the machine is provisioned, when cloud-init may still be at work.
func (s *Site) Run(ctx context.Context, machine simulator.Machine, script simulator.Script) (simulator.Result, error) {
	if len(script.FileURIs) > 0 {
		return simulator.Result{}, errors.New("the lab's agent downloads no fileUris")
	}
	h, err := s.find(machine.Name)
	if err != nil {
		return simulator.Result{}, err
	}
	b, err := h.awaitAgent(ctx)
	if err != nil {
		return simulator.Result{}, err
	}
	s.mutex.Lock()
	s.runs = append(s.runs, Run{h.Name, script.Name})
	hook, number := s.hook, len(s.runs)
	s.mutex.Unlock()
	if hook != nil {
		hook(machine, script)
	}
	s.logf("%s runs %s", h.Name, script.Name)
	started := time.Now()
	result, err := b.run(ctx, fmt.Sprintf("/var/lib/waagent/%02d-%s", number, script.Name), script)
	s.logf("%s ended %s with status %d after %s", h.Name, script.Name, result.ExitCode, time.Since(started).Round(time.Second))
	return result, err
}

// Shell runs a command of /bin/sh on a host, as an operator would, and returns its standard output.
func (s *Site) Shell(ctx context.Context, hostName, text string) (string, error) {
	h, err := s.find(hostName)
	if err != nil {
		return "", err
	}
	b, err := h.awaitAgent(ctx)
	if err != nil {
		return "", err
	}
	output, err := b.command(ctx, "/", "/bin/sh", "-ec", text).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("on %s, %s: %w: %s", hostName, text, err, exit.Stderr)
	}
	return string(output), err
}

func (h *host) awaitAgent(ctx context.Context) (*boot, error) {
	b, err := h.running()
	if err != nil {
		return nil, err
	}
	for {
		if _, err := os.Stat(b.path("/run/lab/agent-ready")); err == nil {
			return b, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s to boot: %w", h.Name, ctx.Err())
		case <-b.ended:
			console, _ := os.ReadFile(h.path("console.log"))
			return nil, fmt.Errorf("%s went down. Its console:\n%s", h.Name, console)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// path names a file of the host from outside.
func (b *boot) path(name string) string { return fmt.Sprintf("/proc/%d/root%s", b.process.Pid, name) }

func (b *boot) command(ctx context.Context, folder string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "nsenter", append([]string{"--target", strconv.Itoa(b.process.Pid), "--all", "--root",
		"--wd=" + b.path(folder), "setpriv", "--bounding-set", boundingSet}, arguments...)...)
	command.Env = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8",
		"AZKUBE_METADATA_ADDRESS=" + MetadataAddress}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

func (b *boot) run(ctx context.Context, folder string, script simulator.Script) (simulator.Result, error) {
	var result simulator.Result
	if err := os.MkdirAll(b.path(folder), 0o700); err != nil {
		return result, err
	}
	// The folder stays readable if the host dies under the script.
	files, err := os.OpenRoot(b.path(folder))
	if err != nil {
		return result, err
	}
	defer files.Close()
	// A child writes the script: a file that this process had open for writing could be held by
	// another fork, and then not be executed.
	file := filepath.Join(folder, "script.sh")
	if err := files.WriteFile("script.text", []byte(script.Text), 0o600); err != nil {
		return result, err
	}
	launch := file
	if script.Extension {
		launch = "/bin/sh " + file
	}
	command := b.command(ctx, folder, "/bin/bash", "-c", "install -m 500 script.text script.sh && "+launch+" >stdout 2>stderr")
	for _, variables := range []map[string]string{script.Parameters, script.Protected} {
		for name, value := range variables {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	runErr := command.Run()
	stdout, outErr := files.ReadFile("stdout")
	stderr, errErr := files.ReadFile("stderr")
	result = simulator.Result{ExitCode: command.ProcessState.ExitCode(), Stdout: string(stdout), Stderr: string(stderr)}
	if result.ExitCode > 0 {
		runErr = nil
	}
	return result, errors.Join(runErr, outErr, errErr)
}
