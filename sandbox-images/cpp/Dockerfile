ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

RUN apt-get update \
 && apt-get install --yes --no-install-recommends g++ make tzdata tzdata-legacy \
 && rm -rf /var/lib/apt/lists/*

# The header that includes all others takes seconds to parse. It is used only with the flags of bin/compile.
RUN header=$(find /usr/include -path '*/bits/stdc++.h' | head -n 1) \
 && g++ -std=c++20 -O2 -pthread -x c++-header "$header" -o "$header.gch"

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY bin /opt/tillgreen/bin
