package expr

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// addIdentifierFunctions adds the functions of IP addresses and UUIDs.
func addIdentifierFunctions(add adder) {
	add("inet_aton", 1, 1, addressNumber)
	add("inet_ntoa", 1, 1, numberedAddress)
	add("inet6_aton", 1, 1, addressBytes)
	add("inet6_ntoa", 1, 1, addressText)
	add("is_ipv4", 1, 1, addressTest(isIPv4))
	add("is_ipv6", 1, 1, addressTest(isIPv6))
	add("is_ipv4_compat", 1, 1, addressTest(isIPv4Compatible))
	add("is_ipv4_mapped", 1, 1, addressTest(isIPv4Mapped))
	add("is_uuid", 1, 1, isUUID)
	add("uuid_to_bin", 1, 2, uuidToBytes)
	add("bin_to_uuid", 1, 2, bytesToUUID)
}

// numberedAddress binds INET_NTOA.
func numberedAddress(s callSite) *Expr {
	return s.hexAsNumbers().perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
		n := v.integer(0).Bits()
		if n > math.MaxUint32 {
			return sqltype.NullValue
		}
		var octets [4]byte
		binary.BigEndian.PutUint32(octets[:], uint32(n))
		return v.built(netip.AddrFrom4(octets).AppendTo(v.buffer()))
	})
}

// addressNumber binds INET_ATON. In a short form, the last part is the lowest byte: 127.1 is 127.0.0.1.
func addressNumber(s callSite) *Expr {
	return s.perRow(sqltype.Uint64, func(v *rowArgs) sqltype.Value {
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
		return sqltype.WordValue(int64(n))
	})
}

var dottedQuad = sync.OnceValue(func() *regexp.Regexp {
	const octet = `(\d{1,3})`
	return regexp.MustCompile(`^(.*:)?` + octet + `\.` + octet + `\.` + octet + `\.` + octet + `$`)
})

// parseAddress is like netip.ParseAddr, but as in MySQL it allows leading zeros in an octet, and refuses a zone.
func parseAddress(text string) (netip.Addr, bool) {
	const longest = 45
	if len(text) > longest {
		return netip.Addr{}, false
	}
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

// addressBytes binds INET6_ATON.
func addressBytes(s callSite) *Expr {
	return s.perRow(bytesType(), func(v *rowArgs) sqltype.Value {
		if address, ok := parseAddress(v.text(0)); ok {
			return sqltype.BytesValue(address.AsSlice())
		}
		return s.incorrect(v)
	})
}

// addressText binds INET6_NTOA.
func addressText(s callSite) *Expr {
	isBinary := s.class(0) == sqltype.Bytes
	return s.perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
		address, ok := netip.AddrFromSlice([]byte(v.text(0)))
		if !ok || !isBinary {
			return s.incorrect(v)
		}
		return sqltype.TextValue(formatAddress(address))
	})
}

// formatAddress prints an address as MySQL does. Unlike RFC 5952, it shortens even a single group of zeros to ::.
func formatAddress(address netip.Addr) string {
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
}

// addressTest returns the builder of IS_IPV4 or a similar test. For a numeric argument the result is always false, even
// if the argument is NULL.
func addressTest(test func(text string, isBinary bool) bool) builder {
	return func(s callSite) *Expr {
		if s.class(0).Numeric() {
			return Bool(false)
		}
		isBinary := s.class(0) == sqltype.Bytes
		return s.perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value { return sqltype.BoolValue(test(v.text(0), isBinary)) })
	}
}

func isIPv4(text string, _ bool) bool {
	address, ok := parseAddress(text)
	return ok && address.Is4()
}

func isIPv6(text string, _ bool) bool {
	address, ok := parseAddress(text)
	return ok && address.Is6()
}

// isIPv4Compatible tests for an address of the form ::a.b.c.d, other than :: and ::1.
func isIPv4Compatible(octets string, isBinary bool) bool {
	return isBinary && len(octets) == 16 && strings.Trim(octets[:12], "\x00") == "" && octets[12:] > "\x00\x00\x00\x01"
}

func isIPv4Mapped(octets string, isBinary bool) bool {
	address, _ := netip.AddrFromSlice([]byte(octets))
	return isBinary && address.Is4In6()
}

// parseUUID accepts 32 hexadecimal digits, the usual form with dashes, and that form in braces.
func parseUUID(text string) ([]byte, bool) {
	if len(text) == 38 && text[0] == '{' && text[37] == '}' {
		text = text[1:37]
	}
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		text = strings.ReplaceAll(text, "-", "")
	}
	if len(text) != 32 {
		return nil, false
	}
	id, err := hex.DecodeString(text)
	return id, err == nil
}

func isUUID(s callSite) *Expr {
	return s.perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value {
		_, ok := parseUUID(v.text(0))
		return sqltype.BoolValue(ok)
	})
}

// ofUUID binds UUID_TO_BIN or BIN_TO_UUID. Their optional second argument asks for the high part of the time to be
// stored first, and counts as false if it is NULL.
func (s callSite) ofUUID(t sqltype.Type, convert func(v *rowArgs, swap bool) (sqltype.Value, error)) *Expr {
	if len(s.args) > 1 {
		s.args[1] = s.subcall(s.name, s.args[1]).hexAsNumbers().args[0]
	}
	return s.takingNulls().perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		if v.at(0).IsNull() {
			return sqltype.NullValue, nil
		}
		return convert(v, v.count() > 1 && !v.at(1).IsNull() && v.double(1) != 0)
	})
}

func uuidToBytes(s callSite) *Expr {
	return s.ofUUID(bytesType(), func(v *rowArgs, swap bool) (sqltype.Value, error) {
		id, ok := parseUUID(v.text(0))
		if !ok {
			return sqltype.NullValue, fmt.Errorf("Incorrect string value: %.60q for function uuid_to_bin", v.text(0))
		}
		if swap {
			id = slices.Concat(id[6:8], id[4:6], id[:4], id[8:])
		}
		return sqltype.BytesValue(id), nil
	})
}

func bytesToUUID(s callSite) *Expr {
	encoding := s.encoding()
	return s.ofUUID(s.connectionText(), func(v *rowArgs, swap bool) (sqltype.Value, error) {
		id := v.bytes(0, encoding)
		if len(id) != 16 {
			return sqltype.NullValue, fmt.Errorf("Incorrect string value: %.60q for function bin_to_uuid, which takes 16 bytes", v.text(0))
		}
		groups := [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]}
		if swap {
			groups[0], groups[1], groups[2] = id[4:8], id[2:4], id[:2]
		}
		text := v.buffer()
		for _, group := range groups {
			text = append(hex.AppendEncode(text, group), '-')
		}
		return v.built(hex.AppendEncode(text, id[10:])), nil
	})
}
