package remote

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tlsMode is a value of ssl-mode. Each is stricter than the one before.
type tlsMode int

const (
	disabled tlsMode = iota
	preferred
	required
	verifyCA
	verifyIdentity
)

var tlsModeNames = []string{"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}

// honouredTLSOptions are those that take effect. Any other that starts with ssl or tls is refused.
var honouredTLSOptions = []string{
	"ssl", "ssl-mode", "ssl-verify-server-cert", "ssl-ca", "ssl-capath", "ssl-crl", "ssl-crlpath", "ssl-cert", "ssl-key",
	"ssl-cipher", "tls-ciphersuites", "tls-version", "tls-sni-servername",
}

func isTLSOption(name string) bool {
	return strings.HasPrefix(name, "ssl") || strings.HasPrefix(name, "tls")
}

// checkTLSOptions refuses an option that would have no effect, unless it is empty or off.
func (s settings) checkTLSOptions() error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if on, err := s.isOn(name); isTLSOption(name) && !slices.Contains(honouredTLSOptions, name) && (on || err != nil) {
			return fmt.Errorf("%s, in an option file, is not supported: remove it, or write %[1]s= under [binlogsql] to go without it", name)
		}
	}
	return nil
}

// tlsModeOf takes the layers from the weakest to the strongest, and all of them merged. A layer's
// ssl-mode or skip-ssl sets the mode; short of that, its other options can only raise it.
func tlsModeOf(merged settings, layers ...settings) (tlsMode, error) {
	verifies, err := merged.isOn("ssl-verify-server-cert")
	if err != nil {
		return 0, err
	}
	mode := preferred
	for _, layer := range layers {
		on, err := layer.isOn("ssl")
		switch name := layer["ssl-mode"]; {
		case err != nil:
			return 0, err
		case name != "":
			if mode = tlsMode(slices.Index(tlsModeNames, strings.ToUpper(name))); mode < 0 {
				return 0, fmt.Errorf("--ssl-mode=%s is not DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", name)
			}
		case layer.namesAuthority() && merged.namesAuthority():
			mode = max(mode, verifyCA)
		case on:
			mode = max(mode, required)
		case layer["ssl"] != "":
			mode = disabled
		}
		if verifies && layer["ssl-verify-server-cert"] != "" {
			mode = verifyIdentity
		}
	}
	return mode, nil
}

func (s settings) namesAuthority() bool { return s["ssl-ca"] != "" || s["ssl-capath"] != "" }

// list splits an option's value at colons, commas and spaces.
func (s settings) list(name string) []string {
	return strings.FieldsFunc(s[name], func(r rune) bool { return r == ':' || r == ',' || r == ' ' })
}
