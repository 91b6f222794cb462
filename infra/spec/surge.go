package spec

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

// MaxSurge is a count of instances, or a percentage of them. The zero value is a tenth.
type MaxSurge struct{ Count, Percent int }

// UnmarshalText reads a count such as 2, or a percentage such as 10%.
func (s *MaxSurge) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(string(text), "%")
	digits = strings.TrimSpace(digits)
	number, err := strconv.Atoi(digits)
	switch {
	case err == nil && number == 0:
		return errors.New("a roll adds instances before it removes any: write 1 or more")
	case err != nil || strconv.Itoa(number) != digits || number < 0 || number > MaxScaleSet || percent && number > 100:
		return errors.New("write a count from 1 to 1000, or a percentage from 1% to 100%")
	case percent:
		*s = MaxSurge{Percent: number}
	default:
		*s = MaxSurge{Count: number}
	}
	return nil
}

func (s MaxSurge) String() string {
	if s.Count > 0 {
		return strconv.Itoa(s.Count)
	}
	return strconv.Itoa(s.percent()) + "%"
}

// MarshalText is the inverse of UnmarshalText.
func (s MaxSurge) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s MaxSurge) percent() int { return cmp.Or(s.Percent, 10) }

// Surge is how many nodes a roll adds before it takes any away. Single VMs all come at once.
func (p Pool) Surge() int {
	if p.Kind == VMs {
		return p.Count
	}
	return p.SurgeOf(p.Largest())
}

// SurgeOf is the surge of the pool's scale set while it has so many instances. A percentage is rounded up.
// It is never more than there are to replace, or than Azure has room for.
func (p Pool) SurgeOf(instances int) int {
	wanted := cmp.Or(p.MaxSurge.Count, (instances*p.MaxSurge.percent()+99)/100)
	return max(0, min(wanted, instances, MaxScaleSet-instances))
}
