package dev.freshet.benchmarks.serving;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.Served;
import java.util.ArrayList;
import java.util.List;

/** Reads from one Python thread, beside Feast's client on Redis, and what a notebook's training set costs other callers. */
public final class PythonBenchmark {

    private static final String NAME = "python";
    private static final int READS_MEANWHILE = 2000;

    private PythonBenchmark() {}

    public static List<Ratio> run() throws Exception {
        CardHistory history = ReadBenchmark.history();
        List<Ratio> ratios = new ArrayList<>();
        int redisPort = Child.freePort();
        try (Broker broker = new Broker();
                Scratch scratch = new Scratch();
                Child redis = RedisRivals.redisAt(redisPort)) {
            broker.create(Broker.inputOf(NAME));
            try (Served server = Served.start(broker, NAME, Cards.class.getName(), "payments", List.of());
                    var reads = history.reads(server.grpc(), ReadBenchmark.REQUESTS, true)) {
                broker.feed(NAME, 0, history.size(), history::event, server::await);
                reads.rate(ReadBenchmark.WARM_UP_SECONDS);
                redis.await("(Ready to accept)");
                try (Child python = Child.installed(
                        "rivals",
                        "python",
                        "benchmarks/read_python.py",
                        RedisRivals.valuesOf(history, scratch),
                        redisPort,
                        server.grpc())) {
                    python.await("(warm)");
                    for (String form : List.of("plain", "frame")) {
                        for (int rows : List.of(1, 100)) {
                            String line = python.await("^" + form + " " + rows + " (.*)");
                            System.err.println(form + " " + rows + " " + line);
                            String[] micros = line.split(" ", -1);
                            ratios.add(Ratio.atLeast(
                                    3,
                                    "read " + rows + " rows as " + (form.equals("plain") ? "dicts" : "a DataFrame"),
                                    "Feast's client on Redis",
                                    "calls/s",
                                    1e6 / Double.parseDouble(micros[0]),
                                    1e6 / Double.parseDouble(micros[1])));
                        }
                    }
                }
                double alone = reads.p99(READS_MEANWHILE);
                try (Child trainer = Child.installed("rivals", "python", "benchmarks/train_python.py", server.grpc())) {
                    // The first is a lap for the JIT.
                    System.err.println(trainer.await("(.* rows in .*)"));
                    ratios.add(Ratio.atMost(
                            0,
                            "gRPC read at 2,000 calls/s while the instance makes training sets",
                            "an idle instance",
                            "p99 ms",
                            reads.p99(READS_MEANWHILE),
                            alone));
                }
            }
        }
        return ratios;
    }
}
