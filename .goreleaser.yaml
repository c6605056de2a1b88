version: 2
project_name: tokenlag

builds:
  - main: ./cmd/tokenlag
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  # runner/fetch.sh finds its archive by this name.
  - name_template: "tokenlag_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, "README*", docs]

checksum:
  name_template: checksums.txt

# The release workflow publishes, once it has put these checksums into the tag.
release:
  disable: true

changelog:
  disable: true
