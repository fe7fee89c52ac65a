package dev.freshet.benchmarks.serving;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import java.time.Instant;
import java.util.List;
import java.util.Locale;

/** Ten million cards arrive as one backlog and are then read at random, with the launcher's default memory. */
public final class ManyKeysBenchmark {
    private static final String NAME = "keys";

    private ManyKeysBenchmark() {}

    public static List<Ratio> run() throws Exception {
        CardHistory history = new CardHistory(10_000_000, List.of(0), Instant.now());
        try (Broker broker = new Broker()) {
            broker.create(Broker.inputOf(NAME));
            try (Served server = new Served(broker, NAME, Cards.class.getName(), "payments", List.of(), List.of());
                    var reads = history.reads(server.grpc(), 1_000_000, true)) {
                double ingest = broker.feed(NAME, 0, history.size(), history::event, server::await);
                double rate = reads.rate(ReadBenchmark.WARM_UP_SECONDS);
                return List.of(Ratio.atMost(
                        1,
                        String.format(
                                Locale.ROOT,
                                "Take in 10,000,000 keys at %,.0f events/s and read them at %,.0f calls/s",
                                ingest,
                                rate),
                        "2 GiB",
                        "peak resident MiB",
                        server.process().peakResident(),
                        2048));
            }
        }
    }
}
