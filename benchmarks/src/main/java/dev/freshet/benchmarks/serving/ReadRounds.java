package dev.freshet.benchmarks.serving;

import com.google.common.collect.ImmutableMap;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.benchmarks.load.HttpLoad;
import dev.freshet.benchmarks.revisions.Workload;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** The reads of {@link ReadBenchmark}, in bursts at full load. */
public final class ReadRounds implements Workload {
    @Override
    public Runner start(Path checkout, Broker broker, String name, int rounds) throws Exception {
        CardHistory history = ReadBenchmark.history();
        broker.create(Broker.inputOf(name));
        Served server = Served.start(checkout, broker, name, Cards.class.getName(), "payments", List.of());
        broker.feed(name, 0, history.size(), history::event, server::await);
        GrpcLoad<?> grpc = history.reads(server.grpc(), ReadBenchmark.REQUESTS, true);
        HttpLoad oneRow = history.httpReads(server.httpPort(), ReadBenchmark.REQUESTS, 1);
        HttpLoad hundredRows = history.httpReads(server.httpPort(), ReadBenchmark.REQUESTS, 100);
        grpc.rate(ReadBenchmark.WARM_UP_SECONDS / 2);
        return new Runner() {
            @Override
            public Map<String, Callable<Double>> jobs() {
                return ImmutableMap.of(
                        "gRPC read of 1 row, calls/s", grpc::burst,
                        "HTTP read of 1 row, calls/s", oneRow::burst,
                        "HTTP read of 100 rows, calls/s", hundredRows::burst);
            }

            @Override
            public void close() {
                grpc.close();
                server.close();
            }
        };
    }
}
