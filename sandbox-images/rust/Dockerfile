ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

# The standard library comes compiled, so there is no cache to warm.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends rustc cargo gcc libc6-dev \
 && rm -rf /var/lib/apt/lists/*

ENV CARGO_NET_OFFLINE=true

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY bin /opt/tillgreen/bin
