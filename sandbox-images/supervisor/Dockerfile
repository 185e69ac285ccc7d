# An image that holds the supervisor and nothing else, for other images to copy from.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
ARG BUILD
LABEL tillgreen.build=$BUILD
RUN apt-get update \
 && apt-get install --yes --no-install-recommends golang-go \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /supervisor .

FROM scratch
COPY --from=build /supervisor /supervisor
