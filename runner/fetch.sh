#!/usr/bin/env bash
# Unpacks this ref's released binary into the folder $1. Where there is none to
# be had it leaves the folder empty, and the Action builds one. A download with
# the wrong checksum is an error.
#
# A release's tag has release.txt beside this script: a SHA-256 and a URL a line.
set -euo pipefail
# On Windows the runner's paths have backslashes.
destination=${1//\\//}
release=$(dirname "${BASH_SOURCE[0]//\\//}")/release.txt

rm -rf "$destination"
mkdir -p "$destination"

build_instead() {
	echo "$1, so tokenlag is built from its source."
	exit 0
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d' ' -f1
}

[[ -f $release ]] || build_instead "This ref is not a release"

system=$(uname -s | tr '[:upper:]' '[:lower:]') processor=$(uname -m)
case $system in mingw* | msys*) system=windows ;; esac
case $processor in
x86_64) processor=amd64 ;;
aarch64) processor=arm64 ;;
esac
read -r expected url < <(grep -F "_${system}_$processor." "$release" | tr -d '\r') ||
	build_instead "The release has no binary for $system on $processor"
name=${url##*/}
[[ -z ${TOKENLAG_RELEASE_MIRROR-} ]] || url=${TOKENLAG_RELEASE_MIRROR%/}/$name

# The cache holds the archive, so that it is checked on every use.
cache=${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}/tokenlag/$expected
mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]] || cache=$RUNNER_TEMP
archive=${cache//\\//}/$name

if [[ -f $archive && $(sha256 "$archive") == "$expected" ]]; then
	echo "Found $name in the tool cache."
else
	# Jobs can share the cache, so each downloads under a name of its own.
	download=$(mktemp "$archive.XXXXXX")
	trap 'rm -f "$download"' EXIT
	curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 --max-time 60 --output "$download" "$url" ||
		build_instead "::warning title=tokenlag::$name could not be downloaded"
	actual=$(sha256 "$download")
	if [[ $actual != "$expected" ]]; then
		echo "::error title=tokenlag::The download of $name has the SHA-256 $actual, but the release's is $expected. It was changed on the server or on the way, and was not run."
		exit 1
	fi
	chmod 644 "$download"
	mv -f "$download" "$archive"
	echo "Downloaded $name and checked its SHA-256."
fi

case $name in
*.zip) unzip -q "$archive" tokenlag.exe -d "$destination" ;;
*) tar -xzf "$archive" -C "$destination" tokenlag ;;
esac
echo "fetched=true" >>"$GITHUB_OUTPUT"
