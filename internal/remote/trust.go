package remote

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// trust says which servers' certificates are accepted. A nil trust accepts all.
type trust struct {
	// roots is nil for the system's authorities.
	roots *x509.CertPool
	// host is "" if the certificate need not name it.
	host        string
	revocations []*x509.RevocationList
}

// OpenSSL looks in a folder only at the names that `openssl rehash` makes.
var (
	hashedCertificate = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)
	hashedRevocations = regexp.MustCompile(`^[0-9a-f]{8}\.r\d+$`)
)

func newTrust(s settings, mode tlsMode, host string) (*trust, error) {
	t := &trust{}
	err := errors.Join(
		readPEM(s, "ssl-ca", "ssl-capath", hashedCertificate, "CERTIFICATE", "certificate", t.addRoot),
		readPEM(s, "ssl-crl", "ssl-crlpath", hashedRevocations, "X509 CRL", "revocation list", t.addRevocations))
	switch {
	case err != nil:
		return nil, err
	case mode < verifyCA && t.revocations != nil:
		return nil, errors.New("--ssl-crl and ssl-crlpath need a certificate that is verified: give --ssl-ca, with --ssl-mode=VERIFY_CA or VERIFY_IDENTITY")
	case mode < verifyCA:
		return nil, nil
	case mode == verifyIdentity:
		t.host = host
	case t.roots == nil: // Any web site can get a certificate from the system's authorities.
		return nil, errors.New("--ssl-mode=VERIFY_CA needs --ssl-ca or --ssl-capath")
	}
	return t, nil
}

// readPEM passes on the blocks of one type, from the file and the folder that two options name.
func readPEM(s settings, fileOption, folderOption string, hashed *regexp.Regexp, blockType, noun string, add func(der []byte) error) error {
	read := func(option, path string) error {
		rest, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("%s: %w", option, err)
		}
		err = errors.New("it holds no PEM " + noun)
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type != blockType {
				continue
			}
			if err = add(block.Bytes); err != nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", option, path, err)
		}
		return nil
	}
	if path := s[fileOption]; path != "" {
		if err := read(fileOption, path); err != nil {
			return err
		}
	}
	folder := s[folderOption]
	if folder == "" {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("%s: %w", folderOption, err)
	}
	err = fmt.Errorf("%s: %s holds no %s under a hashed name: run openssl rehash on it", folderOption, folder, noun)
	for _, entry := range entries {
		if !hashed.MatchString(entry.Name()) {
			continue
		}
		if err = read(folderOption, filepath.Join(folder, entry.Name())); err != nil {
			break
		}
	}
	return err
}

// addRoot passes over a certificate that Go cannot read, as bundles have some. That only narrows the trust.
func (t *trust) addRoot(der []byte) error {
	if t.roots == nil {
		t.roots = x509.NewCertPool()
	}
	if certificate, err := x509.ParseCertificate(der); err == nil {
		t.roots.AddCert(certificate)
	}
	return nil
}

func (t *trust) addRevocations(der []byte) error {
	list, err := x509.ParseRevocationList(der)
	if err == nil {
		t.revocations = append(t.revocations, list)
	}
	return err
}

func (t *trust) verify(presented []*x509.Certificate) error {
	if t == nil {
		return nil
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range presented[1:] {
		intermediates.AddCert(certificate)
	}
	chains, err := presented[0].Verify(x509.VerifyOptions{Roots: t.roots, Intermediates: intermediates, DNSName: t.host})
	if err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: presented, Err: err}
	}
	for _, chain := range chains {
		if err = t.checkRevocations(chain); err == nil {
			break
		}
	}
	return err
}

// checkRevocations wants a current list from each authority in the chain, as the mysql client does.
func (t *trust) checkRevocations(chain []*x509.Certificate) error {
	if t.revocations == nil {
		return nil
	}
	for i, certificate := range chain {
		issuer, current := chain[min(i+1, len(chain)-1)], false
		for _, list := range t.revocations {
			if !bytes.Equal(list.RawIssuer, certificate.RawIssuer) || list.CheckSignatureFrom(issuer) != nil {
				continue
			}
			current = current || list.NextUpdate.IsZero() || time.Now().Before(list.NextUpdate)
			for _, entry := range list.RevokedCertificateEntries {
				if entry.SerialNumber.Cmp(certificate.SerialNumber) == 0 {
					return fmt.Errorf("the server's certificate is not trusted: by ssl-crl, %q is revoked", certificate.Subject)
				}
			}
		}
		if !current {
			return fmt.Errorf("the server's certificate is not trusted: ssl-crl has no current revocation list from %q", certificate.Issuer)
		}
	}
	return nil
}
