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

// addIdentifierFunctions adds those of IP addresses and UUIDs.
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

// numberedAddress is INET_NTOA.
func numberedAddress(s site) *Expr {
	return s.numeric().pure(s.connectionText(), func(v *values) sqltype.Value {
		n := v.integer(0).Bits()
		if n > math.MaxUint32 {
			return sqltype.NullValue
		}
		var octets [4]byte
		binary.BigEndian.PutUint32(octets[:], uint32(n))
		return v.built(netip.AddrFrom4(octets).AppendTo(v.buffer()))
	})
}

// addressNumber is INET_ATON. In a short form, the last part is the lowest byte: 127.1 is 127.0.0.1.
func addressNumber(s site) *Expr {
	return s.pure(sqltype.Uint64, func(v *values) sqltype.Value {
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

// parseAddress is netip's, but that an octet may have leading zeros and there are no zones.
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

// addressBytes is INET6_ATON.
func addressBytes(s site) *Expr {
	return s.pure(bytesType(), func(v *values) sqltype.Value {
		if address, ok := parseAddress(v.text(0)); ok {
			return sqltype.BytesValue(address.AsSlice())
		}
		return s.incorrect(v)
	})
}

// addressText is INET6_NTOA.
func addressText(s site) *Expr {
	isBinary := s.class(0) == sqltype.Bytes
	return s.pure(s.connectionText(), func(v *values) sqltype.Value {
		address, ok := netip.AddrFromSlice([]byte(v.text(0)))
		if !ok || !isBinary {
			return s.incorrect(v)
		}
		return sqltype.TextValue(formatAddress(address))
	})
}

// formatAddress, unlike RFC 5952, shortens even one group of zeros.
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

// addressTest makes IS_IPV4 and its like. A number fails them even when it is NULL.
func addressTest(test func(text string, isBinary bool) bool) builder {
	return func(s site) *Expr {
		if s.class(0).Numeric() {
			return Bool(false)
		}
		isBinary := s.class(0) == sqltype.Bytes
		return s.pure(sqltype.Boolean, func(v *values) sqltype.Value { return sqltype.BoolValue(test(v.text(0), isBinary)) })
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
	if len(text) != 32 {
		return nil, false
	}
	id, err := hex.DecodeString(text)
	return id, err == nil
}

func isUUID(s site) *Expr {
	return s.pure(sqltype.Boolean, func(v *values) sqltype.Value {
		_, ok := parseUUID(v.text(0))
		return sqltype.BoolValue(ok)
	})
}

// ofUUID makes a function whose optional second argument, which may be NULL, says to put the time's high part first.
func (s site) ofUUID(t sqltype.Type, convert func(v *values, swap bool) (sqltype.Value, error)) *Expr {
	if len(s.args) > 1 {
		s.args[1] = s.with(s.name, s.args[1]).numeric().args[0]
	}
	return s.takingNulls().checked(t, func(v *values) (sqltype.Value, error) {
		if v.at(0).IsNull() {
			return sqltype.NullValue, nil
		}
		return convert(v, v.count() > 1 && !v.at(1).IsNull() && v.double(1) != 0)
	})
}

func uuidToBytes(s site) *Expr {
	return s.ofUUID(bytesType(), func(v *values, swap bool) (sqltype.Value, error) {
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

func bytesToUUID(s site) *Expr {
	encoding := s.encoding()
	return s.ofUUID(s.connectionText(), func(v *values, swap bool) (sqltype.Value, error) {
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
