# Started by hand, not by a tag: the tag's commit names the image and the archives,
# so it is made last. A tag that moved would break the Go module's checksum.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The version to release, such as v1.2.3 or v1.3.0-rc.1
        required: true

permissions: {}

concurrency:
  group: release

env:
  VERSION: ${{ inputs.version }}
  REGISTRY: ${{ vars.IMAGE_REGISTRY }}

jobs:
  version:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: new
        name: The version is well formed and new
        run: |
          : "${REGISTRY:?set the repository variable IMAGE_REGISTRY; see docs/releasing.md}"
          [[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || { echo "The version must look like v1.2.3."; exit 1; }
          [[ -z $(git tag --list "$VERSION") ]] || { echo "$VERSION is released already."; exit 1; }

  ci:
    needs: version
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  image:
    needs: ci
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-latest }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build, try and push the image
        env:
          ARCH: ${{ matrix.arch }}
          TOKEN: ${{ github.token }}
        run: |
          image="$REGISTRY/${GITHUB_REPOSITORY,,}:$VERSION-$ARCH"
          docker build --build-arg "VERSION=${VERSION#v}" --tag "$image" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm "$image" demo
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"

  publish:
    needs: image
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v6
      - id: image
        name: Join the images, and see that anyone can pull the result
        env:
          TOKEN: ${{ github.token }}
        run: |
          name="$REGISTRY/${GITHUB_REPOSITORY,,}"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx imagetools create --tag "$name:$VERSION" "$name:$VERSION-amd64" "$name:$VERSION-arm64"
          digest=$(docker buildx imagetools inspect "$name:$VERSION" --format '{{json .Manifest}}' | jq -r .digest)
          docker logout "$REGISTRY"
          docker pull "$name@$digest" || { echo "Make the package public, and run this job again."; exit 1; }
          echo "pinned=$name@$digest" >>"$GITHUB_OUTPUT"
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      # GoReleaser takes the version from a tag. This one stays on the runner.
      - run: git tag "$VERSION"
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: "~> v2"
          args: release --clean
        env:
          GORELEASER_CURRENT_TAG: ${{ inputs.version }}
      - id: tag
        name: Tag a commit that uses the release, and publish it
        env:
          IMAGE: ${{ steps.image.outputs.pinned }}
          GH_TOKEN: ${{ github.token }}
        run: |
          bash .ci/pin-release "$IMAGE" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION" dist/checksums.txt
          git add action.yml runner/release.txt
          git -c user.name=tokenlag -c user.email=tokenlag@example.invalid commit --quiet -m "Use the image and the binaries of $VERSION"
          git push origin "HEAD:refs/tags/$VERSION"
          prerelease=false
          if [[ $VERSION == *-* ]]; then prerelease=true; fi
          gh release create "$VERSION" --verify-tag --generate-notes "--prerelease=$prerelease" dist/*.tar.gz dist/*.zip dist/checksums.txt
          # Workflows ask for tokenlag@v1, so that tag follows the highest release of v1 that is not a prerelease.
          major=${VERSION%%.*}
          released=$(git ls-remote --tags --refs origin "$major.*")
          highest=$(cut -d/ -f3 <<<"$released" | sed /-/d | sort -V | tail -n 1)
          if [[ $VERSION == "$highest" ]]; then git push --force origin "HEAD:refs/tags/$major"; fi
