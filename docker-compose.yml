# docs/deployment.md explains this. It needs REDIS_PASSWORD and TILLGREEN_TOKEN, in the environment or in .env.

x-tillgreen: &tillgreen
  build: { context: ., dockerfile: workers/Dockerfile }
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A worker finishes its steps first. One that is killed instead loses only those.
  stop_grace_period: 2m

x-queue: &queue
  TILLGREEN_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it, for instance from openssl rand -hex 32}@${REDIS_ADDRESS:-redis:6379}

x-proxies: &proxies
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:
  http_proxy:
  https_proxy:
  no_proxy:

services:
  redis:
    image: ${REDIS_IMAGE:-redis:7.4}
    restart: unless-stopped
    # A command line is for every user of the host to see, so the password goes in a file.
    entrypoint:
      - sh
      - -c
      - |
        umask 077
        printf 'requirepass "%s"\n' "$$REDISCLI_AUTH" >/tmp/redis.conf
        exec redis-server /tmp/redis.conf --dir /data --appendonly yes --save "" --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    cap_drop: [ALL]
    cap_add: [DAC_OVERRIDE]
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      retries: 60

  server:
    <<: *tillgreen
    command: tillgreen serve --host 0.0.0.0 --allow-host server --runs /runs ${SERVER_FLAGS:-}
    environment:
      <<: *queue
      TILLGREEN_TOKEN: ${TILLGREEN_TOKEN:?Set it, for instance from openssl rand -hex 32}
    ports: ["${SERVER_BIND:-127.0.0.1:8484}:8484"]
    volumes: ["runs:/runs"]

  # It has the keys, and no Docker socket.
  model-worker:
    <<: *tillgreen
    command: node dist/workers/model.js ${MODEL_WORKER_FLAGS:-}
    environment:
      <<: [*queue, *proxies]
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      OLLAMA_HOST:
      # Any of these addresses that is 127.0.0.1 means the host, and not the container.
      TILLGREEN_HOST_NAME: host.docker.internal
    extra_hosts: ["host.docker.internal:host-gateway"]

  # It has the socket, and no key. Candidates run beside it, in containers that have neither.
  check-worker:
    <<: *tillgreen
    command: node dist/workers/check.js ${CHECK_WORKER_FLAGS:-}
    user: "0:0"
    environment:
      <<: [*queue, *proxies]
    volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock"]

volumes:
  redis:
  runs:
