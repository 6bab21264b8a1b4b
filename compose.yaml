# Untried: this file has not been run. See docs/operations.md.
services:
  prefixscope:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:3000:3000"]
    environment:
      PUBLIC_URL: ${PUBLIC_URL:?Set the address of the TLS proxy}
      DATABASE_URL: postgres://prefixscope:${POSTGRES_PASSWORD:?Set a password of letters and digits}@postgres/prefixscope
    depends_on:
      postgres:
        condition: service_healthy
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefixscope
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "prefixscope"]
      interval: 5s
volumes:
  postgres:
