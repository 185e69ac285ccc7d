# The image of the server and of both workers. Build it from the repository's root: docker-compose.yml does.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS node
RUN node --version && test -e /etc/ssl/certs/ca-certificates.crt || { \
      apt-get update && apt-get install --yes --no-install-recommends nodejs ca-certificates && rm -rf /var/lib/apt/lists/*; }

FROM node AS build
RUN npm --version || { apt-get update && apt-get install --yes --no-install-recommends npm; }
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY src src
COPY workers workers
COPY scripts scripts
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY sandbox-images sandbox-images
RUN ln -s /app/dist/cli/main.js /usr/local/bin/tillgreen && install -d -o 1000 -g 1000 /runs
USER 1000:1000
ENTRYPOINT []
CMD ["tillgreen", "--help"]
