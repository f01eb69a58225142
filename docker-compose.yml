# docker compose up --scale fetcher=8
# Needs Compose 2.24 or later. Every variable is optional: see docs/cluster.md.
name: mole

x-service: &service
  init: true
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 10m # on a busy machine, the servers have taken over three minutes

# Docker 29 would give a container 1,024, by its release notes (not run). Elasticsearch's JVM raises its own.
x-open-files: &open-files
  nofile: ${OPEN_FILES:-16384}

x-mole: &mole
  <<: *service
  ulimits: *open-files
  build: &build
    context: .
    target: plain
    args:
      PYTHON_IMAGE: # its default is in the Dockerfile
  stop_grace_period: 15s
  healthcheck: &mole-health
    <<: *health
    interval: 10s
    test:
      - CMD
      - python
      - -ISc # without -I, it would import from a folder that the service can write to
      - &ask-healthz |
        import http.client, sys
        connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        connection.request("GET", "/healthz")
        answer = connection.getresponse()
        print(answer.read().decode())
        raise SystemExit(answer.status != 200)
      - "8601"

# These run the web's scripts, so of the stack they reach only the broker.
# The root is left writable, since a tmpfs would count large bodies and Chromium's files as memory.
x-browsing: &browsing
  <<: *mole
  build:
    <<: *build
    target: browser
  networks: [web]
  # deploy/confine.sh closes CLOSED_PORTS, gives up root and these capabilities, and starts an init of its own.
  user: "0"
  init: false
  cap_drop: [ALL]
  cap_add: [NET_ADMIN, SETUID, SETGID, SETPCAP]
  security_opt: ["no-new-privileges:true", "seccomp=./deploy/seccomp.json"]
  pids_limit: 4096 # threads count

# The published ports, and Erlang's: 25672 runs code in the broker's container, which reaches the whole stack.
x-closed-ports: &closed-ports
  CLOSED_PORTS: ${CLOSED_PORTS-${POSTGRES_PORT:-5432} ${ELASTICSEARCH_PORT:-9200} ${KIBANA_PORT:-5601} ${CONSOLE_PORT:-8600} 4369 25672}

# A name with no value takes the one in `.env` or the shell, if there is one.
x-settings: &settings
  MOLE_MAX_MESSAGE: ${MOLE_MAX_MESSAGE:-64MiB}
  MOLE_NAMESPACE:
  MOLE_USER_AGENT:
  MOLE_PROXY:
  MOLE_ALLOW_NETWORKS:
  MOLE_LOG_LEVEL:
  MOLE_LOG_FORMAT:
  MOLE_HOST_NAMES: console,scheduler,fetcher,processor,notifier,${MOLE_HOST_NAMES:-}
  MOLE_REFRESH_INTERVAL:
  MOLE_COLD_AFTER:
  MOLE_MAX_BODY:
  MOLE_FETCH_TIMEOUT:
  MOLE_CONNECT_TIMEOUT:
  MOLE_MAX_REDIRECTS:
  MOLE_EXTRACT_TIMEOUT:
  MOLE_EXTRACT_MEMORY:
  MOLE_MAX_OFFERS:
  MOLE_MAX_TEXT:
  MOLE_APP_LISTEN:
  MOLE_WINDOW:
  MOLE_WINDOW_BYTES:
  MOLE_LEASE:
  MOLE_CHROMIUM:
  MOLE_BROWSER_TABS:
  MOLE_BROWSER_PAGES:
  MOLE_BROWSER_MEMORY:
  MOLE_BROWSER_BLOCK:
  MOLE_BROWSER_SANDBOX:

# For those that run no page's scripts.
x-stores: &stores
  <<: *settings
  MOLE_TOKEN:
  MOLE_READ_TOKEN:
  MOLE_BROKER_URL: &broker-url amqp://mole:${RABBITMQ_PASSWORD:-mole}@rabbitmq/
  MOLE_DATABASE_URL: postgresql://mole@postgres/mole
  PGPASSWORD: ${POSTGRES_PASSWORD:-mole}
  MOLE_INDEX_URL: http://elasticsearch:9200
  MOLE_INDEX_API_KEY:
  MOLE_INDEX_SHARDS:
  MOLE_ARCHIVE_URL:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  AWS_ENDPOINT_URL:

# For those that try sources. The previewer answers on a socket, so it needs no network in common with them.
x-trying: &trying
  environment:
    <<: *stores
    MOLE_PREVIEWER: &previewer-socket /run/mole/previewer.sock
  volumes: ["previewer:/run/mole:ro"]

# The MOLE_SECRET_* of alerts have a file of their own, since fetchers read all of `.env`.
x-alerting: &alerting
  env_file:
    - {path: .env.alerts, required: false}

services:
  postgres:
    <<: *service
    image: &postgres-image ${POSTGRES_IMAGE:-postgres:18.6}
    user: postgres
    environment:
      POSTGRES_USER: mole
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-mole}
      POSTGRES_DB: mole
      PGUSER: mole # for a bare `psql`
      # Where the image of 18 keeps it. By their Dockerfiles, older ones would keep it outside this volume.
      PGDATA: /var/lib/postgresql/18/docker
    shm_size: 256m
    stop_signal: SIGINT # SIGTERM would wait for every client to leave
    stop_grace_period: 1m
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # By TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1]

  rabbitmq:
    <<: *service
    # Only the newest series gets fixes, by RabbitMQ's COMMUNITY_SUPPORT.md. The tests ran 4.2.
    image: ${RABBITMQ_IMAGE:-rabbitmq:4.3.6}
    user: rabbitmq
    hostname: rabbitmq # its data is kept under this name
    networks: [default, web]
    ulimits: *open-files
    environment:
      RABBITMQ_DEFAULT_USER: mole
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:-mole}
    ports: ["127.0.0.1:${RABBITMQ_PORT:-5672}:5672"]
    volumes:
      - rabbitmq:/var/lib/rabbitmq
      - ./deploy/rabbitmq.conf:/etc/rabbitmq/conf.d/30-mole.conf:ro,z
    healthcheck:
      <<: *health
      # The port opens last. `rabbitmq-diagnostics` would start an Erlang VM each time.
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/5672"]

  elasticsearch:
    <<: *service
    image: ${ELASTICSEARCH_IMAGE:-elasticsearch:9.5.5}
    user: "1000:0"
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      # Free space, in place of 85%, 90% and 95% used. From Elastic's "Disk-based shard allocation settings".
      cluster.routing.allocation.disk.watermark.low: 3gb
      cluster.routing.allocation.disk.watermark.high: 2gb
      cluster.routing.allocation.disk.watermark.flood_stage: 1gb
      ES_JAVA_OPTS: -Xms${ELASTICSEARCH_HEAP:-1g} -Xmx${ELASTICSEARCH_HEAP:-1g}
    stop_grace_period: 1m
    ports: ["127.0.0.1:${ELASTICSEARCH_PORT:-9200}:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=3s"]

  kibana:
    <<: *service
    image: ${KIBANA_IMAGE:-kibana:9.5.5}
    user: "1000"
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
    ports: ["127.0.0.1:${KIBANA_PORT:-5601}:5601"]
    depends_on:
      elasticsearch: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, --noproxy, "*", -o, /dev/null, "http://127.0.0.1:5601/api/status"]

  # Imports deploy/kibana.ndjson, and ends. It waits for Kibana itself, so that `up -d` need not.
  kibana-import:
    <<: *mole
    command: [mole, kibana, "http://kibana:5601", --wait, 10m]
    restart: "no"
    healthcheck: {disable: true}
    environment:
      MOLE_NAMESPACE:
    depends_on: [kibana]

  # Never runs. `up --wait` takes a service's end for a failure, unless another depends on that end.
  kibana-imported:
    image: *postgres-image
    deploy: {replicas: 0} # with `scale: 0`, a plain `up -d` would wait for the import too
    depends_on:
      kibana-import: {condition: service_completed_successfully}

  scheduler:
    <<: [*trying, *mole] # with the index, the bucket and the previewer, for the commands that are run here
    command: [mole, scheduler, --host, 0.0.0.0, --port, "8601"]
    depends_on:
      postgres: {condition: service_healthy}
      rabbitmq: {condition: service_healthy}

  fetcher:
    <<: *browsing
    command: [mole, fetcher, --host, 0.0.0.0, --port, "8601"]
    environment:
      <<: [*settings, *closed-ports]
      MOLE_BROKER_URL: *broker-url
      # Or `.env` would hand these to the service that faces the web.
      POSTGRES_PASSWORD: ""
      PGPASSWORD: ""
      MOLE_DATABASE_URL: ""
      MOLE_INDEX_URL: ""
      MOLE_INDEX_API_KEY: ""
      MOLE_TOKEN: ""
      MOLE_READ_TOKEN: ""
      MOLE_ARCHIVE_URL: ""
      AWS_ACCESS_KEY_ID: ""
      AWS_SECRET_ACCESS_KEY: ""
      AWS_SESSION_TOKEN: ""
      AWS_REGION: ""
      AWS_ENDPOINT_URL: ""
    env_file: # for the MOLE_SECRET_* of sources, whose names are not known here
      - {path: .env, required: false}
    mem_limit: ${FETCHER_MEMORY:-2g}
    depends_on:
      rabbitmq: {condition: service_healthy}

  previewer:
    <<: *browsing
    command: [mole, previewer, *previewer-socket]
    environment:
      <<: [*settings, *closed-ports]
    volumes: ["previewer:/run/mole"]
    mem_limit: ${PREVIEWER_MEMORY:-2g}
    healthcheck:
      <<: *health
      # Not by the socket's file, which outlasts a crash.
      test: [CMD, grep, -qF, *previewer-socket, /proc/net/unix]

  processor:
    <<: *mole
    command: [mole, processor, --host, 0.0.0.0, --port, "8601"]
    environment: *stores
    mem_limit: ${PROCESSOR_MEMORY:-1536m}
    depends_on:
      postgres: {condition: service_healthy}
      rabbitmq: {condition: service_healthy}
      elasticsearch: {condition: service_healthy}

  notifier:
    <<: [*alerting, *mole]
    command: [mole, notifier, --host, 0.0.0.0, --port, "8601"]
    environment: *stores
    mem_limit: ${NOTIFIER_MEMORY:-1g}
    depends_on:
      postgres: {condition: service_healthy}

  console:
    <<: [*alerting, *trying, *mole]
    command: [mole, console, --host, 0.0.0.0, --port, "8600", --make-token]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:${CONSOLE_PORT:-8600}:8600"]
    mem_limit: ${CONSOLE_MEMORY:-2g}
    healthcheck:
      <<: *mole-health
      test: [CMD, python, -ISc, *ask-healthz, "8600"]
    depends_on:
      postgres: {condition: service_healthy}

networks:
  web:

volumes:
  previewer:
  postgres:
  rabbitmq:
  elasticsearch:
