//go:build linux

package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/azkube/azkube/automation/simulator"
)

// largestDiskGB caps a disk's size, since a file system's tables alone would fill the memory of a
// larger one.
const largestDiskGB = 2

// storage holds the content of every disk, in memory, so etcd never waits for the machine's busy disk.
// The kernel frees it when the last user has gone, however the lab ends.
type storage struct {
	mutex    sync.Mutex
	contents map[string]*os.File
}

// A disk is a loop device through which one host sees a content.
type disk struct {
	simulator.DataDisk
	device *os.File
}

// content is blank when it is first asked for, and grows with its disk.
func (s *storage) content(of simulator.DataDisk) (*os.File, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.contents[of.UniqueID] == nil {
		memory, err := unix.MemfdCreate("azkube-lab", unix.MFD_CLOEXEC)
		if err != nil {
			return nil, err
		}
		if s.contents == nil {
			s.contents = map[string]*os.File{}
		}
		s.contents[of.UniqueID] = os.NewFile(uintptr(memory), of.UniqueID)
	}
	content := s.contents[of.UniqueID]
	return content, content.Truncate(int64(min(of.SizeGB, largestDiskGB)) << 30)
}

func (s *storage) attach(wanted simulator.DataDisk) (*disk, error) {
	content, err := s.content(wanted)
	if err != nil {
		return nil, err
	}
	device, err := newLoopDevice(content)
	return &disk{wanted, device}, err
}

func (s *storage) erase(disks []simulator.DataDisk) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, d := range disks {
		if content := s.contents[d.UniqueID]; content != nil {
			err = errors.Join(err, content.Close())
			delete(s.contents, d.UniqueID)
		}
	}
	return err
}

func (s *storage) close() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, content := range s.contents {
		err = errors.Join(err, content.Close())
	}
	clear(s.contents)
	return err
}

// setDisks makes the host's disks the wanted ones, while it runs or for its next boot.
func (h *host) setDisks(ctx context.Context, wanted []simulator.DataDisk) error {
	// Until the agent is ready, the root of a host's first process may still be the machine's own.
	b, err := h.running()
	if err == nil {
		if b, err = h.awaitAgent(ctx); err != nil {
			return err
		}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.boot != b {
		return fmt.Errorf("%s was started or stopped while its disks changed", h.Name)
	}
	var problems []error
	h.disks = slices.DeleteFunc(h.disks, func(d *disk) bool {
		if slices.ContainsFunc(wanted, d.is) {
			return false
		}
		problems = append(problems, b.unplug(d), d.device.Close())
		return true
	})
	for _, next := range wanted {
		if at := slices.IndexFunc(h.disks, func(d *disk) bool { return d.is(next) }); at >= 0 {
			problems = append(problems, h.site.storage.grow(h.disks[at], next))
			continue
		}
		d, err := h.site.storage.attach(next)
		if err != nil {
			return err
		}
		h.disks = append(h.disks, d)
		problems = append(problems, b.plug(d))
	}
	return errors.Join(problems...)
}

func (d *disk) is(other simulator.DataDisk) bool {
	return d.UniqueID == other.UniqueID && d.LUN == other.LUN
}

func (s *storage) grow(d *disk, to simulator.DataDisk) error {
	if d.SizeGB == to.SizeGB {
		return nil
	}
	d.DataDisk = to
	if _, err := s.content(to); err != nil {
		return err
	}
	return unix.IoctlSetInt(int(d.device.Fd()), unix.LOOP_SET_CAPACITY, 0)
}

// link is the name that udev gives a data disk on Azure's images, and by which the disk driver finds it.
func (d *disk) link() string { return fmt.Sprint("/dev/disk/azure/scsi1/lun", d.LUN) }

// plug does what boot.sh does for the disks that are there from the start. A stopped host has no boot.
func (b *boot) plug(d *disk) error {
	if b == nil {
		return nil
	}
	var device unix.Stat_t
	if err := unix.Fstat(int(d.device.Fd()), &device); err != nil {
		return err
	}
	if err := unix.Mknod(b.path(d.device.Name()), unix.S_IFBLK|0o660, int(device.Rdev)); err != nil {
		return fmt.Errorf("plugging in %s: %w", d.device.Name(), err)
	}
	return os.Symlink(d.device.Name(), b.path(d.link()))
}

func (b *boot) unplug(d *disk) error {
	if b == nil {
		return nil
	}
	return errors.Join(os.Remove(b.path(d.link())), os.Remove(b.path(d.device.Name())))
}

func newLoopDevice(content *os.File) (*os.File, error) {
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer control.Close()
	for {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, fmt.Errorf("finding a free loop device: %w", err)
		}
		device, err := os.OpenFile(fmt.Sprint("/dev/loop", number), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		err = unix.IoctlLoopConfigure(int(device.Fd()), &unix.LoopConfig{Fd: uint32(content.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}})
		if err == nil {
			return device, nil
		}
		device.Close()
		if !errors.Is(err, unix.EBUSY) { // Otherwise another host took it first.
			return nil, fmt.Errorf("attaching %s: %w", device.Name(), err)
		}
	}
}
