package dev.freshet.benchmarks.serving;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.load.HttpLoad;
import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rates of the rivals that serve ready-made values from Redis: a gRPC server, and Feast with two workers. */
record RedisRivals(double grpc, double feastOneRow, double feastHundredRows) {
    static RedisRivals measure(CardHistory history) throws Exception {
        int redisPort = Child.freePort();
        try (Scratch scratch = new Scratch();
                Child redis = redisAt(redisPort)) {
            redis.await("(Ready to accept)");
            double grpc = grpcRate(history, redisPort);
            Path values = valuesOf(history, scratch);
            int port = Child.freePort();
            try (Child feast =
                    Child.installed("rivals", "python", "benchmarks/serve_feast.py", values, redisPort, port)) {
                feast.await("(startup complete)");
                return new RedisRivals(grpc, feastRate(history, port, 1), feastRate(history, port, 100));
            }
        }
    }

    static Child redisAt(int port) throws IOException {
        return Child.installed(
                "rivals", "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no");
    }

    /** Writes every card's features as CSV. */
    static Path valuesOf(CardHistory history, Scratch scratch) throws IOException {
        return Files.write(
                scratch.resolve("values.csv"),
                Stream.concat(
                                Stream.of("card," + String.join(",", Cards.FEATURES)),
                                IntStream.range(0, history.cards())
                                        .mapToObj(card -> card + ","
                                                + history.featuresOf(card).stream()
                                                        .map(String::valueOf)
                                                        .collect(Collectors.joining(","))))
                        .toList());
    }

    private static double grpcRate(CardHistory history, int redisPort) throws IOException {
        try (RedisClient client = GrpcRival.clientOf(redisPort);
                var redis = client.connect(ByteArrayCodec.INSTANCE)) {
            redis.sync()
                    .mset(IntStream.range(0, history.cards())
                            .boxed()
                            .collect(Collectors.toMap(
                                    card -> GrpcRival.keyOf(card),
                                    card -> GrpcRival.pack(history.featuresOf(card)),
                                    (one, other) -> one,
                                    IdentityHashMap::new)));
        }
        try (Child server = Child.java(GrpcRival.class, List.of(String.valueOf(redisPort)));
                var load = history.reads(server.await("gRPC at (.*)"), ReadBenchmark.REQUESTS, true)) {
            return load.rate(ReadBenchmark.WARM_UP_SECONDS);
        }
    }

    private static double feastRate(CardHistory history, int port, int rows)
            throws InterruptedException, ExecutionException {
        List<List<Integer>> asked = Lists.partition(history.sample(ReadBenchmark.REQUESTS), rows);
        return new HttpLoad(
                        port,
                        "/get-online-features",
                        asked.stream()
                                .map(cards -> "{\"feature_service\":\"cards\",\"entities\":{\"card\":" + cards + "}}")
                                .toList(),
                        (index, answer) -> {
                            List<String> names = answer.at("/metadata/feature_names")
                                    .valueStream()
                                    .map(JsonNode::asText)
                                    .toList();
                            return Cards.FEATURES.stream()
                                    .map(name -> answer.path("results")
                                            .path(names.indexOf(name))
                                            .path("values")
                                            .path(rows - 1)
                                            .asDouble(Double.NaN))
                                    .toList()
                                    .equals(history.featuresOf(asked.get(index).get(rows - 1)));
                        })
                .rate(3);
    }
}
