package remote

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

func configureTLS(options Options, host string) (config *tls.Config, optional bool, err error) {
	mode := strings.ToUpper(options.SSLMode)
	if mode == "" && options.SSLCA != "" {
		mode = "VERIFY_CA"
	}
	config = &tls.Config{ServerName: host, InsecureSkipVerify: true} //nolint:gosec // What the modes below VERIFY_IDENTITY mean.
	switch mode {
	case "DISABLED":
		return nil, false, nil
	case "", "PREFERRED":
		optional = true
	case "REQUIRED":
	case "VERIFY_CA":
		// Any web site can get a certificate from the system's authorities.
		if options.SSLCA == "" {
			return nil, false, errors.New("--ssl-mode=VERIFY_CA needs --ssl-ca")
		}
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state, config.RootCAs) }
	case "VERIFY_IDENTITY":
		config.InsecureSkipVerify = false
	default:
		return nil, false, fmt.Errorf("--ssl-mode=%s is not DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", options.SSLMode)
	}
	if options.SSLCA != "" {
		pem, err := os.ReadFile(options.SSLCA)
		if err != nil {
			return nil, false, fmt.Errorf("--ssl-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, false, fmt.Errorf("--ssl-ca: %s holds no PEM certificate", options.SSLCA)
		}
	}
	if options.SSLCert != "" || options.SSLKey != "" {
		if options.SSLCert == "" || options.SSLKey == "" {
			return nil, false, errors.New("--ssl-cert and --ssl-key go together")
		}
		certificate, err := tls.LoadX509KeyPair(options.SSLCert, options.SSLKey)
		if err != nil {
			return nil, false, fmt.Errorf("--ssl-cert, --ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, optional, nil
}

// verifyChain checks who signed the server's certificate, but not its name.
func verifyChain(state tls.ConnectionState, roots *x509.CertPool) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	if _, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates}); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
	}
	return nil
}

// mariaDBMode is the mode that MariaDB's way of asking for TLS in an option file amounts to.
func mariaDBMode(setting func(name string) string) string {
	on := func(name string) bool {
		value := strings.ToUpper(setting(name))
		return value == "1" || value == "ON" || value == "TRUE"
	}
	switch {
	case on("ssl-verify-server-cert"):
		return "VERIFY_IDENTITY"
	case on("ssl") && setting("ssl-ca") == "":
		return "REQUIRED"
	}
	return ""
}
