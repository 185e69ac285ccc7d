ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

RUN apt-get update \
 && apt-get install --yes --no-install-recommends golang-go tzdata tzdata-legacy \
 && rm -rf /var/lib/apt/lists/*

ENV CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local

# The standard library is compiled now, and so are the facts about it that `go test` needs for its vet step.
COPY warm /warm
RUN cd /warm \
 && export GOCACHE=/opt/go-cache \
 && go build std \
 && go test . \
 && rm -r /warm /opt/go-cache/trim.txt \
 && chmod -R a+rX /opt/go-cache

COPY go /usr/local/bin/go
COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY bin /opt/tillgreen/bin
