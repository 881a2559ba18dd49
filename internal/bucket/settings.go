package bucket

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// profile is a section of the AWS CLI's config file, with the variables that override it.
type profile struct {
	name    string
	section *ini.Section
}

func loadProfile() (profile, error) {
	p := profile{name: cmp.Or(os.Getenv("AWS_PROFILE"), "default")}
	home, _ := os.UserHomeDir() // Without one, the file is not found.
	path := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config"))
	file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true}, path)
	if err != nil {
		return p, fmt.Errorf("%s cannot be read as the AWS CLI's config file", path) // The cause would quote a line.
	}
	if p.section = file.Section("profile " + p.name); p.name == "default" && len(p.section.Keys()) == 0 {
		p.section = file.Section(p.name)
	}
	if services := p.section.Key("services").String(); services != "" {
		for _, line := range file.Section("services " + services).Key("s3").NestedValues() {
			name, value, _ := strings.Cut(line, "=")
			p.section.Key(strings.TrimSpace(name)).SetValue(strings.TrimSpace(value))
		}
	}
	return p, nil
}

// setting is the first of some variables that is set, or else the profile's key.
func (p profile) setting(key string, variables ...string) string {
	for _, name := range variables {
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	return p.section.Key(key).String()
}

// keys come from the variables, or else from the CLI's files. The instance metadata service is never asked.
func (p profile) keys() (_ *credentials.Credentials, anonymous bool, _ error) {
	if os.Getenv("AWS_ACCESS_KEY_ID") != "" {
		if os.Getenv("AWS_SECRET_ACCESS_KEY") == "" {
			return nil, false, errors.New("AWS_ACCESS_KEY_ID is set, and AWS_SECRET_ACCESS_KEY is not")
		}
		return credentials.NewEnvAWS(), false, nil
	}
	keys := credentials.NewFileAWSCredentials("", p.name)
	found, err := keys.GetWithContext(nil)
	switch {
	case err == nil && found.AccessKeyID != "":
		return keys, false, nil
	case os.Getenv("AWS_PROFILE") != "" || p.setting("credential_process")+p.setting("sso_role_name")+p.setting("role_arn") != "":
		return nil, false, fmt.Errorf("the AWS profile %s gives no keys: aws configure export-credentials --format env prints them, or why not", p.name)
	}
	return credentials.NewStaticV4("", "", ""), true, nil
}

func (b *Bucket) connect() error {
	p, err := loadProfile()
	if err != nil {
		return err
	}
	endpoint, err := url.Parse(cmp.Or(p.setting("endpoint_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return errors.New("the endpoint, from AWS_ENDPOINT_URL or the AWS config file, must read https://host:port")
	}
	// Failures are tried again in one place, which also knows how to go on in the middle of an object.
	options := &minio.Options{Secure: endpoint.Scheme == "https", Region: p.setting("region", "AWS_REGION", "AWS_DEFAULT_REGION"), MaxRetries: 1}
	if options.Creds, b.anonymous, err = p.keys(); err != nil {
		return err
	}
	if b.transport, err = minio.DefaultTransport(options.Secure); err != nil {
		return err
	}
	if bundle := p.setting("ca_bundle", "AWS_CA_BUNDLE"); bundle != "" && options.Secure {
		b.transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if text, err := os.ReadFile(bundle); err != nil || !b.transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(text) {
			return errors.Join(fmt.Errorf("%s gives no PEM certificate", bundle), err)
		}
	}
	options.Transport = b.transport
	b.client.Client, err = minio.New(endpoint.Host, options)
	return err
}
