package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Settings are the choices that the user made at the launcher.
type Settings struct {
	TCPOnly           bool
	Plaintext         bool
	Interface         string // empty for any
	PortLow, PortHigh int    // zero for any
	KeepGoing         bool
	CollectStats      bool
	CollectTrace      bool
}

// SetTransport takes "auto" or "tcp".
func (s *Settings) SetTransport(name string) error {
	if name != "auto" && name != "tcp" {
		return errors.New("the transport is auto or tcp")
	}
	s.TCPOnly = name == "tcp"
	return nil
}

// SetPorts takes one port, or a range such as "50000-50099".
func (s *Settings) SetPorts(text string) error {
	lowText, highText, isRange := strings.Cut(text, "-")
	if !isRange {
		highText = lowText
	}
	low, lowErr := strconv.ParseUint(lowText, 10, 16)
	high, highErr := strconv.ParseUint(highText, 10, 16)
	if cmp.Or(lowErr, highErr) != nil || low == 0 || low > high {
		return errors.New("ports are a range from 1 to 65535, such as 50000-50099")
	}
	s.PortLow, s.PortHigh = int(low), int(high)
	return nil
}

// SettingsFromEnvironment reads the variables that stand for gorun's network flags, which is the
// only way to choose them under another launcher.
func SettingsFromEnvironment() (Settings, error) {
	s := Settings{Interface: os.Getenv("TUTTI_IFACE")}
	for _, variable := range []struct {
		name string
		set  func(string) error
	}{
		{"TUTTI_TRANSPORT", s.SetTransport},
		{"TUTTI_PORTS", s.SetPorts},
		{"TUTTI_PLAINTEXT", func(text string) (err error) { s.Plaintext, err = strconv.ParseBool(text); return err }},
	} {
		if value := os.Getenv(variable.name); value != "" {
			if err := variable.set(value); err != nil {
				return s, fmt.Errorf("%s=%s: %w", variable.name, value, err)
			}
		}
	}
	return s, nil
}
