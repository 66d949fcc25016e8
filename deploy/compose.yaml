# Put the settings in deploy/.env, then: docker compose -f deploy/compose.yaml up --detach
name: misspoke

x-misspoke: &misspoke
  build: {context: .., dockerfile: deploy/Dockerfile, args: {EXTRAS: "${MISSPOKE_EXTRAS:-}"}}
  env_file: .env
  environment:
    DATABASE_URL: postgres://misspoke@postgres/misspoke
    # Apart from the URL, in which characters such as @ and / would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    CELERY_BROKER_URL: redis://redis
  volumes: [home:/data]
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  migrate:
    <<: *misspoke
    command: misspoke migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
  web:
    <<: *misspoke
    command: misspoke serve --host 0.0.0.0 --workers 2
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *misspoke
    command: celery -A misspoke worker --queues celery --concurrency 2
  long-worker:
    <<: *misspoke
    command: nice celery -A misspoke worker --queues long --concurrency 1
  beat:
    <<: *misspoke
    command: celery -A misspoke beat
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: misspoke
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username misspoke
      interval: 3s
      retries: 20
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  home:
  postgres:
