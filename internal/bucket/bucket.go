// Package bucket reads logs that lie in S3, or in another store with its protocol.
package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// Scheme starts the address of a bucket, and the path of each object.
const Scheme = "s3://"

// IsAddress tells a bucket's URL from a path.
func IsAddress(text string) bool {
	return len(text) >= len(Scheme) && strings.EqualFold(text[:len(Scheme)], Scheme)
}

// Bucket is the part of a bucket that lies under a prefix. It is safe for concurrent use.
type Bucket struct {
	client       minio.Core
	transport    *http.Transport
	name, prefix string
	// anonymous: no keys were found.
	anonymous bool
	cache     *cache.Cache
}

// Open takes s3://bucket/prefix, and the AWS CLI's settings. It checks that the store lets them list the bucket.
func Open(ctx context.Context, address string, c *cache.Cache) (*Bucket, error) {
	b := &Bucket{cache: c}
	b.name, b.prefix, _ = strings.Cut(address[len(Scheme):], "/")
	// A secret key may well have a slash in it.
	if at := strings.IndexByte(address, '@'); b.name == "" || at >= 0 && strings.ContainsAny(b.name, ":@") {
		return nil, errors.New("a bucket's address must read s3://bucket/prefix: put keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or in ~/.aws")
	}
	if err := b.connect(); err != nil {
		return nil, fmt.Errorf("%s: %w", b, err)
	}
	if _, err := b.list(ctx, 1); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bucket) String() string { return Scheme + b.name + "/" + b.prefix }

// Close ends the idle connections.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

// List gives, in order of their keys, the object that the prefix names; or else those in the folder that it names; or else
// all that start with it. isOne tells the first case.
func (b *Bucket) List(ctx context.Context) (objects []logfile.Log, isOne bool, _ error) {
	listed, err := b.list(ctx, 0)
	if err != nil {
		return nil, false, err
	}
	isInFolder := func(o *object) bool { return strings.HasPrefix(o.key, b.prefix+"/") }
	if i := slices.IndexFunc(listed, func(o *object) bool { return o.key == b.prefix && o.size > 0 }); i >= 0 {
		return []logfile.Log{listed[i]}, true, nil
	}
	namesFolder := slices.ContainsFunc(listed, isInFolder)
	for _, o := range listed {
		if !namesFolder || isInFolder(o) {
			objects = append(objects, o)
		}
	}
	return objects, false, nil
}

// list gives the first objects that start with the prefix, or with 0 all of them.
func (b *Bucket) list(ctx context.Context, most int) (listed []*object, _ error) {
	err := logfile.Retry(ctx, func() error {
		listed = nil
		for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, Recursive: true, MaxKeys: most}) {
			if info.Err != nil {
				return b.explain(info.Err)
			}
			if !strings.HasSuffix(info.Key, "/") {
				listed = append(listed, &object{bucket: b, key: info.Key, etag: info.ETag, size: info.Size})
			}
			if most > 0 && len(listed) >= most {
				break
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b, err)
	}
	return listed, nil
}

var errReplaced = logfile.GoneError("the object was replaced while it was being read")

// explain says what to do about a refusal, and marks the failures that may pass.
func (b *Bucket) explain(err error) error {
	refusal, refused := errors.AsType[minio.ErrorResponse](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch status := refusal.StatusCode; {
	case untrusted:
		return fmt.Errorf("%w: name its authority in AWS_CA_BUNDLE", err)
	case !refused, status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, refusal.Code == "RequestTimeout":
		return fmt.Errorf("%w (%w)", logfile.ErrDropped, err)
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return errReplaced
	case refusal.Code == minio.NoSuchKey:
		return logfile.GoneError("the object has been deleted")
	case status == http.StatusMovedPermanently, refusal.Code == "AuthorizationHeaderMalformed":
		return fmt.Errorf("%s: set AWS_REGION to the bucket's region %s", refusal.Code, refusal.Region)
	case refusal.Code == "InvalidObjectState":
		return errors.New("the object is in an archive storage class: restore it first")
	case status == http.StatusForbidden && b.anonymous:
		return fmt.Errorf("%s: no keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", refusal.Code)
	case status == http.StatusForbidden:
		return fmt.Errorf("%s: %s: check the keys, and that they allow s3:ListBucket and s3:GetObject", refusal.Code, strings.TrimSuffix(refusal.Error(), "."))
	}
	return fmt.Errorf("%s: %w", refusal.Code, err)
}
