package remote

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// configureTLS returns nil where TLS is disabled.
func configureTLS(s settings, mode tlsMode, host string) (*tls.Config, error) {
	if mode == disabled {
		return nil, nil
	}
	if err := s.checkTLSOptions(); err != nil {
		return nil, err
	}
	trusted, err := newTrust(s, mode, host)
	if err != nil {
		return nil, err
	}
	versions, err := tlsVersions(s.list("tls-version"))
	if err != nil {
		return nil, err
	}
	ciphers, err := tlsCiphers(s.list("ssl-cipher"))
	if err != nil {
		return nil, err
	}
	suites := s.list("tls-ciphersuites")
	config := &tls.Config{
		ServerName: cmp.Or(s["tls-sni-servername"], host),
		MinVersion: slices.Min(versions), MaxVersion: slices.Max(versions), CipherSuites: ciphers,
		InsecureSkipVerify: true, //nolint:gosec // VerifyConnection checks what the mode asks for.
		// Go takes neither a list of versions nor one of TLS 1.3's suites, so those are checked once agreed.
		VerifyConnection: func(state tls.ConnectionState) error {
			if !slices.Contains(versions, state.Version) {
				return fmt.Errorf("the server chose %s, which --tls-version leaves out", tls.VersionName(state.Version))
			}
			if suite := tls.CipherSuiteName(state.CipherSuite); state.Version == tls.VersionTLS13 && len(suites) > 0 && !slices.Contains(suites, suite) {
				return fmt.Errorf("the server chose %s, which tls-ciphersuites leaves out, and binlogsql cannot offer fewer suites: add it to the option", suite)
			}
			return trusted.verify(state.PeerCertificates)
		},
	}
	if cert, key := s["ssl-cert"], s["ssl-key"]; cert != "" || key != "" {
		if cert == "" || key == "" {
			return nil, errors.New("--ssl-cert and --ssl-key go together")
		}
		certificate, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("--ssl-cert, --ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func tlsVersions(names []string) (versions []uint16, err error) {
	if len(names) == 0 {
		return []uint16{tls.VersionTLS12, tls.VersionTLS13}, nil
	}
	known := map[string]uint16{
		"tlsv1": tls.VersionTLS10, "tlsv1.0": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
	}
	for _, name := range names {
		version, ok := known[strings.ToLower(name)]
		if !ok {
			return nil, fmt.Errorf("--tls-version: %s is not TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3", name)
		}
		versions = append(versions, version)
	}
	return versions, nil
}

// tlsCiphers returns the ciphers for TLS 1.2 and earlier: all that we offer, or those of them that are named.
func tlsCiphers(names []string) ([]uint16, error) {
	// MySQL 5.7 has no ECDHE, and Go no DHE. That leaves RSA key exchange, which Go offers last and only on request.
	ciphers := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		if !slices.Contains(suite.SupportedVersions, tls.VersionTLS13) {
			ciphers = append(ciphers, suite.ID)
		}
	}
	if len(names) == 0 {
		return ciphers, nil
	}
	for _, name := range names {
		// A cipher that we lack just is not offered, but OpenSSL's keywords and operators would change the rest.
		if !strings.Contains(name, "-") || strings.ContainsAny(name, "!+@") || name[0] == '-' {
			return nil, fmt.Errorf("ssl-cipher: %s is not supported: list ciphers by name, such as ECDHE-RSA-AES128-GCM-SHA256", name)
		}
	}
	toOpenSSL := strings.NewReplacer("TLS_RSA_WITH_", "", "TLS_", "", "WITH_", "", "AES_", "AES", "CBC_", "", "POLY1305_SHA256", "POLY1305", "_", "-")
	ciphers = slices.DeleteFunc(ciphers, func(id uint16) bool { return !slices.Contains(names, toOpenSSL.Replace(tls.CipherSuiteName(id))) })
	if len(ciphers) == 0 {
		return nil, errors.New("ssl-cipher names no cipher that binlogsql has: add one such as ECDHE-RSA-AES128-GCM-SHA256 or AES128-GCM-SHA256")
	}
	return ciphers, nil
}

// ExplainTLS adds what to do to an error of the TLS handshake, and returns any other as it is.
func ExplainTLS(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the server's certificate is not trusted: check --ssl-ca, and that the address has the name in the certificate: %w", err)
	}
	switch text := err.Error(); {
	case !strings.Contains(text, "tls: "):
		return err
	case strings.Contains(text, "protocol version"):
		return fmt.Errorf("no version of TLS could be agreed: allow the server's with --tls-version, which is TLSv1.1 for an early MySQL 5.7: %w", err)
	}
	return fmt.Errorf("TLS could not be agreed: check --ssl-cert, and that the server's ssl_cipher has an ECDHE cipher or AES128-GCM-SHA256: %w", err)
}
