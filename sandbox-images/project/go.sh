#!/bin/sh
# Fetches a Go module's dependencies, and the toolchain that it asks for if that is newer than the image's.
set -e
kept=/opt/tillgreen-project

own=$(cd / && GOTOOLCHAIN=local go env GOROOT)
wanted=$(GOTOOLCHAIN=auto go env GOROOT) || {
  echo "The version of Go that this project asks for cannot be fetched. Name an image that has it, such as golang:latest."
  exit 1
}
[ "$wanted" = "$own" ] || ln -sf "$wanted/bin/go" "$wanted/bin/gofmt" "$kept/bin/"

hash -r
go mod download
