package mysqltest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificates are the paths of a new authority's PEM files.
type Certificates struct {
	CA string
	// Cert and Key are a server's, for the host localhost.
	Cert, Key string
	// Revoked is a revocation list with Cert on it, Empty one without, and Expired one that is out of date.
	Revoked, Empty, Expired string
}

// ServerOptions make mysqld offer TLS with the certificate.
func (c Certificates) ServerOptions() []string {
	return []string{"--ssl-ca=" + c.CA, "--ssl-cert=" + c.Cert, "--ssl-key=" + c.Key}
}

// NewCertificates writes files that last until the test ends.
func NewCertificates(t testing.TB) Certificates {
	t.Helper()
	dir, now := t.TempDir(), time.Now()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, blockType string, der []byte) string {
		path := filepath.Join(dir, name+".pem")
		check(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}), 0o600))
		return path
	}
	// One key serves both, as making one is slow.
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(err)
	authority := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test authority"}, SubjectKeyId: []byte{1},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	server := &x509.Certificate{SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}}
	sign := func(name string, certificate *x509.Certificate) string {
		certificate.NotBefore, certificate.NotAfter = now.Add(-time.Hour), now.Add(time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, certificate, authority, key.Public(), key)
		check(err)
		return write(name, "CERTIFICATE", der)
	}
	revoke := func(name string, until time.Duration, entries ...x509.RevocationListEntry) string {
		list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: now.Add(-time.Hour), NextUpdate: now.Add(until), RevokedCertificateEntries: entries}
		der, err := x509.CreateRevocationList(rand.Reader, list, authority, key)
		check(err)
		return write(name, "X509 CRL", der)
	}
	return Certificates{
		CA: sign("ca", authority), Cert: sign("cert", server), Key: write("key", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)),
		Revoked: revoke("revoked", time.Hour, x509.RevocationListEntry{SerialNumber: server.SerialNumber, RevocationTime: now.Add(-time.Minute)}),
		Empty:   revoke("empty", time.Hour), Expired: revoke("expired", -time.Minute),
	}
}
