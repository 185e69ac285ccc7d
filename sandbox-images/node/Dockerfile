ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE}

# A sandbox has no hosts file, so libnss-myhostname is what resolves "localhost".
RUN apt-get update \
 && apt-get install --yes --no-install-recommends nodejs node-acorn esbuild libnss-myhostname \
 && rm -rf /var/lib/apt/lists/*

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY bin /opt/tillgreen/bin

# /opt/tillgreen is also copied onto users' images, so it holds all that the adapter needs but Node.
COPY adapter /source
RUN cp --dereference /usr/bin/esbuild /opt/tillgreen/bin/ \
 && cd /source \
 && NODE_PATH=/usr/share/nodejs esbuild run-*.ts --outdir=/opt/tillgreen/node --out-extension:.js=.cjs \
      --bundle --platform=node --target=node20 --log-level=warning \
 && esbuild reporter.ts --outfile=/opt/tillgreen/node/reporter.mjs --log-level=warning \
 && rm -r /source
