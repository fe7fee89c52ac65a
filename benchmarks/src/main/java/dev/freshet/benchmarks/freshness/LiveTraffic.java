package dev.freshet.benchmarks.freshness;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.benchmarks.load.Pace;
import dev.freshet.client.EntityRow;
import dev.freshet.client.FreshetClient;
import dev.freshet.decoding.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A contestant that is sent live transactions by a default producer, each of a new customer. An event is readable when
 * a read counts it, and scored when a consumer of committed records has its score.
 */
final class LiveTraffic implements AutoCloseable {
    static final String RIVAL = "a stateless topology with the same hops";

    /** Stands in for the rival's reads, and is no part of its work. */
    static final String RIVALS_READS = "fresh-readable";

    private static final String NAME = "fresh";

    /** Reads are polled, so they follow only this many events a second. */
    private static final int PROBES = 50;

    /** The 99th percentiles, in milliseconds. */
    record Delays(double readable, double scored, double decided) {}

    /** Who is sent the traffic. */
    enum Side {
        THEIRS,
        OURS,
        OURS_WITH_PROMPT
    }

    private final Arrivals readable = new Arrivals();
    private final Arrivals scored = new Arrivals();
    private final Arrivals decided = new Arrivals();
    private final boolean prompt;
    private final Broker broker;
    private final boolean spread;
    private final Child process;
    private final KafkaProducer<byte[], byte[]> producer;
    private final List<CompletableFuture<Void>> watching;
    private volatile boolean running = true;
    private long nextId;

    /**
     * @param spread whether each event goes to the next partition, as keys would have it; without keys, a producer
     * sticks to one for a while
     */
    LiveTraffic(Broker broker, Side side, boolean spread) throws Exception {
        prompt = side == Side.OURS_WITH_PROMPT;
        this.broker = broker;
        this.spread = spread;
        broker.create(Broker.inputOf(NAME));
        Stream<Runnable> watchers;
        if (side != Side.THEIRS) {
            String model = "--model=handbook=" + Transaction.XGBOOST;
            Served server = Served.start(
                    broker,
                    NAME,
                    "handbook",
                    "transactions",
                    prompt ? List.of(model, "--prompt=handbook") : List.of(model));
            process = server.process();
            watchers = Stream.of(
                    prompt ? () -> follow(NAME + "-decisions-handbook", decided) : () -> poll(server),
                    () -> follow(NAME + "-scores-handbook", scored));
        } else {
            broker.create(RIVALS_READS);
            broker.create(NAME + "-scored");
            process = Child.java(
                    HopsRival.class,
                    List.of(broker.address(), NAME, broker.folderOf(NAME).toString()));
            process.await("(RUNNING)");
            watchers = Stream.of(() -> follow(RIVALS_READS, readable), () -> follow(NAME + "-scored", scored));
        }
        producer = broker.producer(Map.of());
        watching = watchers.map(watcher -> CompletableFuture.runAsync(watcher, task -> new Thread(task).start()))
                .toList();
    }

    Child process() {
        return process;
    }

    /** Sends so many events for each of some seconds, and waits until all have come through. */
    Delays send(int perSecond, int seconds) {
        // Not quite a round rate, so that events meet every phase of the commit interval.
        Pace.keep(perSecond * 1.013, number -> number < perSecond * seconds, (number, due) -> {
            long id = nextId++;
            scored.expect(id, due);
            if (prompt) {
                decided.expect(id, due);
            } else if (number % Math.max(1, perSecond / PROBES) == 0) {
                readable.expect(id, due);
            }
            var unused = producer.send(new ProducerRecord<>(
                    Broker.inputOf(NAME),
                    spread ? Integer.valueOf((int) (id % broker.partitions())) : null,
                    null,
                    new Transaction(id, System.currentTimeMillis(), id, id % 10_000, 20, 0).toJson()));
        });
        return new Delays(readable.p99(), scored.p99(), decided.p99());
    }

    /** A transaction and a score both start with the id. */
    private void follow(String topic, Arrivals arrivals) {
        try (var consumer = broker.consumer(List.of(topic))) {
            while (running) {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> arrivals.arrived(Json.read(record.value(), in -> {
                            in.nextToken();
                            in.nextValue();
                            return in.getLongValue();
                        })));
            }
        }
    }

    private void poll(Served server) {
        try (FreshetClient client = FreshetClient.connect(server.grpc())) {
            while (running) {
                List<Long> ids = readable.awaited();
                List<EntityRow> rows = ids.isEmpty()
                        ? List.of()
                        : client.features("customer_count_1d")
                                .getAll(ids.stream()
                                        .map(id -> Map.of("customer_id", id))
                                        .toList());
                for (int i = 0; i < ids.size(); i++) {
                    if (rows.get(i).features().integer("customer_count_1d").orElseThrow() == 1) {
                        readable.arrived(ids.get(i));
                    }
                }
                // Every 5 ms, or a fortieth of the delay, so that the reads leave the machine to a server that lags.
                LockSupport.parkNanos(Math.max(5_000_000, ids.size() * 1_000_000_000L / PROBES / 40));
            }
        }
    }

    @Override
    public void close() {
        running = false;
        try (process;
                producer) {
            watching.forEach(CompletableFuture::join);
        }
    }
}
