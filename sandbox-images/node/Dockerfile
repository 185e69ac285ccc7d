ARG BASE=debian:trixie-slim
ARG SUPERVISOR

FROM ${SUPERVISOR} AS supervisor

FROM ${BASE} AS node

# A sandbox has no hosts file, so libnss-myhostname is what resolves "localhost".
RUN apt-get update \
 && apt-get install --yes --no-install-recommends nodejs node-acorn esbuild libnss-myhostname \
 && rm -rf /var/lib/apt/lists/*

# Jest has hundreds of packages, of which the image keeps one file. Unpacking them is quicker than installing them.
FROM node AS jest
ARG BUILD
LABEL tillgreen.build=$BUILD
RUN apt-get update \
 && apt-get install --yes --no-install-recommends --download-only jest chai \
 && for package in /var/cache/apt/archives/*.deb; do dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C /; done
COPY jest /source
RUN NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs esbuild /source/index.cjs --outfile=/jest.cjs --bundle --platform=node \
      --alias:@jest/expect=/source/expect.cjs --define:require.resolve=String --minify-whitespace --log-level=error

FROM node

COPY --from=supervisor /supervisor /opt/tillgreen/supervisor
COPY --from=jest /jest.cjs /opt/tillgreen/node/jest.cjs
COPY bin /opt/tillgreen/bin

# /opt/tillgreen is also copied onto users' images, so it holds all that the adapter needs but Node.
COPY adapter /source
RUN cp --dereference /usr/bin/esbuild /opt/tillgreen/bin/ \
 && cd /source \
 && NODE_PATH=/usr/share/nodejs esbuild run-*.ts --outdir=/opt/tillgreen/node --out-extension:.js=.cjs \
      --bundle --platform=node --target=node20 --log-level=warning \
 && esbuild reporter.ts --outfile=/opt/tillgreen/node/reporter.mjs --log-level=warning \
 && rm -r /source
