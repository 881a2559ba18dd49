package sources

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const accessKey, secretKey, region = "reader", "a-made-up-secret", "us-east-1"

// store is SeaweedFS on loopback, with the bucket logs. The AWS variables lead to it through the proxy.
type store struct {
	client *minio.Client
	proxy  *mysqltest.Proxy
}

func startStore(t *testing.T) *store {
	program, dir := mysqltest.Tool(t, "seaweedfs", "weed"), t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "all", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "List", "Write"]}]}`,
		accessKey, secretKey)
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false", "-s3", "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-master.volumeSizeLimitMB=256", "-volume.max=20", "-volume.minFreeSpace=10MiB",
		"-master.raftHashicorp", "-s3.config=" + writeFile(t, filepath.Join(dir, "identities.json"), []byte(identities)),
	}
	var port int
	for _, service := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		var err error
		port, err = mysqltest.FreePort()
		must(t, err)
		args = append(args, fmt.Sprintf("-%s=%d", service, port))
	}
	weed, output := exec.Command(program, args...), new(bytes.Buffer)
	weed.Dir, weed.Stderr = dir, output
	must(t, weed.Start())
	t.Cleanup(func() {
		_ = weed.Process.Kill()
		if _ = weed.Wait(); t.Failed() {
			t.Logf("the store's log ends:\n%s", output.Bytes()[max(0, output.Len()-1000):])
		}
	})
	client, err := minio.New(fmt.Sprint("127.0.0.1:", port), &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region, MaxRetries: 1})
	must(t, err)
	eventually(t, "the store", func() bool { return client.MakeBucket(t.Context(), "logs", minio.MakeBucketOptions{}) == nil })
	s := &store{client, mysqltest.NewProxy(t, port)}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": "http://" + s.proxy.Address, "AWS_ENDPOINT_URL": "http://" + s.proxy.Address, "AWS_REGION": region, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey, "AWS_SESSION_TOKEN": "",
		"AWS_CONFIG_FILE": filepath.Join(dir, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(dir, "credentials"),
	} {
		t.Setenv(name, value)
	}
	return s
}

func (s *store) put(t *testing.T, key string, data []byte) {
	t.Helper()
	// The first write waits for a volume.
	eventually(t, "the upload of "+key, func() bool {
		_, err := s.client.PutObject(t.Context(), "logs", key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
		return err == nil
	})
}
