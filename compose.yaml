# The service on PostgreSQL. Put the settings in .env (see docs/docker.md), then: docker compose up --scale worker=2
x-gatekeeper: &gatekeeper
  build: .
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy
  cap_drop: [ALL]

x-settings: &settings
  GATEKEEPER_DATABASE_URL: postgresql://gatekeeper:${POSTGRES_PASSWORD:?set it in .env, in letters and digits}@database/gatekeeper
  GATEKEEPER_REPOS: ${GATEKEEPER_REPOS:?set it in .env, such as owner/name}
  GATEKEEPER_FORGE: ${GATEKEEPER_FORGE:-}
  GATEKEEPER_FORGE_URL: ${GATEKEEPER_FORGE_URL:-}

services:
  serve:
    <<: *gatekeeper
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["serve:/var/lib/gatekeeper"]
    environment:
      <<: *settings
      GATEKEEPER_TOKEN: ${GATEKEEPER_TOKEN:-}
      GATEKEEPER_WEBHOOK_SECRET: ${GATEKEEPER_WEBHOOK_SECRET:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s

  worker:
    <<: *gatekeeper
    command: [worker]
    # bubblewrap makes user namespaces and mounts /proc, which Docker's default profiles forbid.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    mem_limit: 4g
    pids_limit: 2048
    environment:
      <<: *settings
      GATEKEEPER_FORGE_TOKEN: ${GATEKEEPER_FORGE_TOKEN:-}
      GATEKEEPER_PUBLIC_URL: ${GATEKEEPER_PUBLIC_URL:-}
      GATEKEEPER_BASE_URL: ${GATEKEEPER_BASE_URL:-}
      GATEKEEPER_MODEL: ${GATEKEEPER_MODEL:-}
      GATEKEEPER_API_KEY: ${GATEKEEPER_API_KEY:-}

  database:
    image: postgres:18
    restart: unless-stopped
    volumes: ["database:/var/lib/postgresql"]
    environment:
      POSTGRES_USER: gatekeeper
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gatekeeper]
      interval: 5s

volumes:
  database:
  serve:
