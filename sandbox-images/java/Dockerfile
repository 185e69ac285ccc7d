ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

# The JDK's packages cannot be installed without the folder for their manual, which slim images lack.
RUN mkdir -p /usr/share/man/man1 \
 && apt-get update \
 && apt-get install --yes --no-install-recommends default-jdk-headless \
 && rm -rf /var/lib/apt/lists/*

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY bin /opt/tillgreen/bin
