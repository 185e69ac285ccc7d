ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

# A sandbox has no hosts file, so libnss-myhostname is what resolves "localhost".
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3 python-is-python3 \
      python3-numpy python3-pytest libnss-myhostname tzdata-legacy \
 && rm -rf /var/lib/apt/lists/*

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor

# The root is read-only at run time, so byte code is compiled now.
COPY adapter /opt/tillgreen/python
RUN python3 -m compileall -q /opt/tillgreen/python
