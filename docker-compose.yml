# Put a password of letters and digits in .env first:  echo "WINGWARD_PASSWORD=$(openssl rand -hex 24)" > .env
# Then `docker compose up -d`, and read the first sign-in from `docker compose logs api`.

x-wingward: &wingward
  build: .
  restart: unless-stopped
  init: true
  environment:
    WINGWARD_DATABASE_URL: postgresql://wingward:${WINGWARD_PASSWORD:?set it in .env}@postgres/wingward
    WINGWARD_BROKER_URL: redis://:${WINGWARD_PASSWORD:?set it in .env}@redis
    WINGWARD_ALLOWED_HOSTS: localhost,127.0.0.1,${WINGWARD_ALLOWED_HOSTS:-}
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *wingward
  healthcheck:
    test: [CMD, wingward, ping]
    interval: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: wingward
      POSTGRES_PASSWORD: ${WINGWARD_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wingward]
      interval: 5s

  # Nothing in Redis needs keeping: it carries only the ids of jobs that PostgreSQL holds.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${WINGWARD_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${WINGWARD_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  api:
    <<: *wingward
    command: [serve, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  ingest:
    <<: *worker
    command: [worker, --queue, ingest]

  training:
    <<: *worker
    command: [worker, --queue, training]

volumes:
  data:
  postgres:
