version: 2
project_name: binlogsql

builds:
  - main: ./cmd/binlogsql
    env: [CGO_ENABLED=0]
    tags: [gms_pure_go]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    # The example logs let the README's commands run from the unpacked folder.
    files: [README.md, CHANGELOG.md, docs, examples]
    wrap_in_directory: true

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "0.0.0-{{ .ShortCommit }}"

# There is nowhere to publish to: the archives stay in dist.
release:
  disable: true

changelog:
  disable: true
