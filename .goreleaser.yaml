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
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, "README*", docs]

checksum:
  name_template: checksums.txt

git:
  # The moving tags (v1) name no release.
  ignore_tags: [v0, v1, v2]

release:
  github:
    owner: tokenlag
    name: tokenlag
  prerelease: auto
