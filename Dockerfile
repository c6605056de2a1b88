FROM golang:1.26 AS build
ARG VERSION
WORKDIR /src
COPY . .
# On a ref that is not a release, GitHub builds this in every job. "go build" fetches
# only the modules that the binary needs, and the compiler is quicker without debug
# information and with fewer garbage collections.
RUN CGO_ENABLED=0 GOGC=400 go build -trimpath -buildvcs=false -gcflags=all=-dwarf=false \
      -ldflags="-s -w ${VERSION:+-X main.version=$VERSION}" -o /image/tokenlag ./cmd/tokenlag \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /image/tmp

# No USER: the runner mounts a workspace that only root is sure to reach.
FROM scratch
COPY --from=build /image/ /
ENTRYPOINT ["/tokenlag"]
CMD ["action"]
