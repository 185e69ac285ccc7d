# Applies patches, so that no task's image needs the means.
ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

RUN apt-get update \
 && apt-get install --yes --no-install-recommends git patch \
 && rm -rf /var/lib/apt/lists/*

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY bin /opt/tillgreen/bin
