package exact

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Functions of IP addresses and UUIDs.

// addressNumber is INET_ATON. In a short form, the last part is the lowest byte: 127.1 is 127.0.0.1.
func addressNumber(s site) sql.Expression {
	return s.pure(types.Uint64, func(v values) any {
		parts := strings.SplitN(v.text(0), ".", 5)
		if len(parts) > 4 || parts[len(parts)-1] == "" {
			return s.incorrect(v)
		}
		var n uint64
		for i, part := range parts {
			octet, err := strconv.ParseUint("0"+part, 10, 8)
			if err != nil {
				return s.incorrect(v)
			}
			if i < len(parts)-1 {
				octet <<= 8 * (3 - i)
			}
			n |= octet
		}
		return n
	})
}

var dottedQuad = sync.OnceValue(func() *regexp.Regexp {
	const octet = `(\d{1,3})`
	return regexp.MustCompile(`^(.*:)?` + octet + `\.` + octet + `\.` + octet + `\.` + octet + `$`)
})

// parseAddress is netip's, but that an octet may have leading zeros and there are no zones.
func parseAddress(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	if err == nil {
		return address, address.Zone() == ""
	}
	match := dottedQuad().FindStringSubmatch(text)
	if match == nil {
		return address, false
	}
	for i, octet := range match[2:] {
		match[2+i] = strings.TrimLeft(octet[:len(octet)-1], "0") + octet[len(octet)-1:]
	}
	address, err = netip.ParseAddr(match[1] + strings.Join(match[2:], "."))
	return address, err == nil && address.Zone() == ""
}

// addressBytes is INET6_ATON.
func addressBytes(s site) sql.Expression {
	return s.pure(bytesType(), func(v values) any {
		if address, ok := parseAddress(v.text(0)); ok {
			return address.AsSlice()
		}
		return s.incorrect(v)
	})
}

// addressText is INET6_NTOA. Unlike RFC 5952, it shortens even one group of zeros.
func addressText(s site) sql.Expression {
	isBinary := s.class(0) == sqltype.Bytes
	return s.pure(s.connectionText(), func(v values) any {
		address, ok := netip.AddrFromSlice([]byte(v.text(0)))
		if !ok || !isBinary {
			return s.incorrect(v)
		}
		text, octets := address.String(), address.AsSlice()
		switch {
		case address.Is6() && bytes.HasPrefix(octets, make([]byte, 12)) && octets[12]|octets[13] != 0:
			return "::" + netip.AddrFrom4([4]byte(octets[12:])).String()
		case address.Is4() || strings.Contains(text, "::"):
			return text
		}
		groups := strings.Split(text, ":")
		if zero := slices.Index(groups, "0"); zero >= 0 {
			return strings.Join(groups[:zero], ":") + "::" + strings.Join(groups[zero+1:], ":")
		}
		return text
	})
}

// addressTest makes IS_IPV4 and its like. A number fails them even when it is NULL.
func addressTest(test func(text string, isBinary bool) bool) func(site) sql.Expression {
	return func(s site) sql.Expression {
		if s.class(0).Numeric() {
			return s.alwaysFalse()
		}
		isBinary := s.class(0) == sqltype.Bytes
		return s.pure(types.Boolean, func(v values) any { return test(v.text(0), isBinary) })
	}
}

func (s site) alwaysFalse() sql.Expression {
	return s.fold(s.node(types.Boolean, func(*sql.Context, []sql.Expression, sql.Row) (any, error) { return false, nil }))
}

func isIPv4(text string, _ bool) bool {
	address, ok := parseAddress(text)
	return ok && address.Is4()
}

func isIPv6(text string, _ bool) bool {
	address, ok := parseAddress(text)
	return ok && address.Is6()
}

// isIPv4Compatible leaves out :: and ::1.
func isIPv4Compatible(octets string, isBinary bool) bool {
	return isBinary && len(octets) == 16 && strings.Trim(octets[:12], "\x00") == "" && octets[12:] > "\x00\x00\x00\x01"
}

func isIPv4Mapped(octets string, isBinary bool) bool {
	address, _ := netip.AddrFromSlice([]byte(octets))
	return isBinary && address.Is4In6()
}

// parseUUID reads 32 digits, the usual form with dashes, or that in braces.
func parseUUID(text string) ([]byte, bool) {
	if len(text) == 38 && text[0] == '{' && text[37] == '}' {
		text = text[1:37]
	}
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		text = strings.ReplaceAll(text, "-", "")
	}
	id, err := hex.DecodeString(text)
	return id, err == nil && len(id) == 16
}

func isUUID(s site) sql.Expression {
	return s.pure(types.Boolean, func(v values) any {
		_, ok := parseUUID(v.text(0))
		return ok
	})
}

// withSwapFlag makes the optional second argument 0 or 1, and never NULL.
func (s site) withSwapFlag() site {
	flag := integerLiteral(0)
	if len(s.args) > 1 {
		flag = searchedCase(s.with("if", s.with("", s.args[1]).numeric().pure(types.Boolean, func(v values) any { return v.double(0) != 0 }), integerLiteral(1), flag))
	}
	return s.with(s.name, s.args[0], flag)
}

func uuidToBytes(s site) sql.Expression {
	return s.withSwapFlag().checked(bytesType(), func(v values) (any, error) {
		id, ok := parseUUID(v.text(0))
		if !ok {
			return nil, fmt.Errorf("Incorrect string value: %.60q for function uuid_to_bin", v.text(0))
		}
		if v.small(1) == 1 {
			id = slices.Concat(id[6:8], id[4:6], id[:4], id[8:])
		}
		return id, nil
	})
}

func bytesToUUID(s site) sql.Expression {
	encoding := s.encoding()
	return s.withSwapFlag().checked(s.connectionText(), func(v values) (any, error) {
		id := v.bytes(0, encoding)
		if len(id) != 16 {
			return nil, fmt.Errorf("Incorrect string value: %.60q for function bin_to_uuid, which takes 16 bytes", v.text(0))
		}
		if v.small(1) == 1 {
			id = slices.Concat(id[4:8], id[2:4], id[:2], id[8:])
		}
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), nil
	})
}
