# The private Redis of a machine that has none on its PATH. It has no network: socat relays each connection.
ARG BASE=debian:trixie-slim

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends redis-server socat \
 && rm -rf /var/lib/apt/lists/*
