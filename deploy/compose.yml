# Three brokers and two instances of the fraud example. See docs/deploying.md.
name: freshet

x-broker: &broker
  image: apache/kafka:4.1.0
  restart: unless-stopped
x-broker-settings: &broker-settings
  CLUSTER_ID: ZnJlc2hldC1jb21wb3NlMQ
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_LOG_DIRS: /var/lib/kafka/data

x-instance: &instance
  build: ..
  restart: unless-stopped
  stop_grace_period: 60s
  secrets: [tokens]
  # An instance that finds fewer than three brokers would create its topics with fewer replicas.
  command: [serve, --kafka, replication.factor=3]
  depends_on: [kafka-1, kafka-2, kafka-3]
x-instance-settings: &instance-settings
  FRESHET_PIPELINE: fraud
  FRESHET_NAME: cards
  FRESHET_BOOTSTRAP_SERVERS: kafka-1:9092,kafka-2:9092,kafka-3:9092
  FRESHET_TOKENS_FILE: /run/secrets/tokens
  FRESHET_LOG_FORMAT: json

services:
  kafka-1:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 1
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-1:9092
    volumes: ["kafka-1:/var/lib/kafka/data"]
  kafka-2:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-2:9092
    volumes: ["kafka-2:/var/lib/kafka/data"]
  kafka-3:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-3:9092
    volumes: ["kafka-3:/var/lib/kafka/data"]
  freshet-1:
    <<: *instance
    environment:
      <<: *instance-settings
      FRESHET_ADVERTISE: freshet-1
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    volumes: ["state-1:/data"]
  freshet-2:
    <<: *instance
    environment:
      <<: *instance-settings
      FRESHET_ADVERTISE: freshet-2
    ports: ["127.0.0.1:8081:8080", "127.0.0.1:9091:9090"]
    volumes: ["state-2:/data"]

volumes:
  kafka-1:
  kafka-2:
  kafka-3:
  state-1:
  state-2:

secrets:
  tokens:
    file: tokens
