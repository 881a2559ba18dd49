package source

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/binlogsql/binlogsql/internal/bucket"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

func (s *Set) openBucket(ctx context.Context, text string) (spec, error) {
	b, err := bucket.Open(ctx, text, s.cache)
	if err != nil {
		return spec{}, err
	}
	return spec{kind: bucketSpec, text: text, bucket: b, release: b.Close}, nil
}

// collectBucket takes a bucket's objects as the files of folders, which the slashes in their keys make.
func (s *Set) collectBucket(ctx context.Context, found *collection, spec spec) error {
	objects, isOne, err := spec.bucket.List(ctx)
	switch {
	case err != nil:
		return err
	case len(objects) == 0:
		return fmt.Errorf("%s holds no objects", spec.text)
	case isOne:
		file := objectFile(objects[0])
		head, err := file.Bytes.Start(ctx, 4)
		if err != nil {
			return fmt.Errorf("%s: %w", spec.text, err)
		}
		file.archive = compressionOf(head, path.Ext(spec.text)) != nil
		found.add(seriesOf(file.origin, path.Base(spec.text)), file)
		return nil
	}
	var tree []*directory
	byPath := map[string]*directory{}
	for _, object := range objects {
		file := objectFile(object)
		d := byPath[file.origin]
		if d == nil {
			d = &directory{path: file.origin, objects: map[string]File{}, isNested: len(file.origin) > len(spec.text)}
			byPath[d.path], tree = d, append(tree, d)
		}
		name := object.Info().Path[len(d.path)+1:]
		d.objects[name] = file
		d.addName(name)
	}
	return s.collectTree(ctx, found, spec, tree)
}

func objectFile(object logfile.Log) File {
	url := object.Info().Path
	slash := strings.LastIndexByte(url, '/')
	return newFile(url[:slash], url[slash+1:], object)
}

// object is directory.file for a folder of a bucket.
func (d *directory) object(name string) (File, error) {
	if file, found := d.objects[name]; found {
		return file, nil
	}
	return File{}, fs.ErrNotExist
}
