package dev.freshet.benchmarks.nearest;

import com.google.common.primitives.Floats;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.NearestRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Searches of Fashion-MNIST's 60,000 images for the ten nearest to each of 10,000 others, against faiss's HNSW at the same recall. */
public final class NearestBenchmark {
    private static final int GRPC_WARM_UP_SECONDS = 12;
    private static final int GRPC_ROUNDS = 5;

    private NearestBenchmark() {}

    public static List<Ratio> run() throws Exception {
        if (!Files.isDirectory(Fashion.FOLDER)) {
            throw new IllegalStateException(
                    "install Debian's dataset-fashion-mnist, or name its files' folder in FASHION_MNIST");
        }
        try (Scratch scratch = new Scratch()) {
            Path truth = scratch.resolve("truth");
            String[] floats = faiss("faiss", truth, "floats");
            String[] bytes = faiss("faiss-avx2", truth, "bytes");
            try (Broker broker = new Broker();
                    Child ours = Child.java(
                            EmbeddedSearches.class,
                            List.of(broker.address(), broker.folderOf("fashion").toString(), truth.toString()))) {
                String address = "127.0.0.1:" + ours.await("^port (\\d+)");
                double[] tuned = numbersOf(ours.await("^tuned (.*)"));
                double[] usual = numbersOf(ours.await("^usual (.*)"));
                System.err.println(
                        "From the first event to a whole graph took " + ours.await("^indexed in (\\d+)") + " s.");
                String work = String.format(Locale.ROOT, "with breadth %.0f, recall %.3f", tuned[0], tuned[1]);
                return List.of(
                        against(0.5, "embedded, " + work, tuned[2], floats),
                        against(0.5, "embedded, " + work, tuned[2], bytes),
                        against(0, "over gRPC, " + work, overGrpc(address, (int) tuned[0]), floats),
                        against(
                                0,
                                String.format(Locale.ROOT, "embedded, with the usual breadth, recall %.3f", usual[0]),
                                usual[1],
                                floats));
            }
        }
    }

    /** Its rate, and its settings. */
    private static String[] faiss(String environment, Path truth, String storage) throws IOException {
        try (Child faiss =
                Child.installed(environment, "python", "benchmarks/search_faiss.py", Fashion.FOLDER, truth, storage)) {
            return faiss.await("^rate (.*)").split(" ", 2);
        }
    }

    private static double[] numbersOf(String line) {
        return Stream.of(line.split(" ", -1)).mapToDouble(Double::parseDouble).toArray();
    }

    private static Ratio against(double target, String work, double ours, String[] theirs) {
        return Ratio.atLeast(target, work, theirs[1], "searches/s", ours, Double.parseDouble(theirs[0]));
    }

    private static double overGrpc(String address, int breadth) throws IOException {
        List<NearestRequest> requests = Fashion.queries().stream()
                .map(query -> NearestRequest.newBuilder()
                        .setIndex("images")
                        .addAllVector(Floats.asList(query))
                        .setTop(EmbeddedSearches.TOP)
                        .setBreadth(breadth)
                        .build())
                .toList();
        try (var load = new GrpcLoad<>(
                address,
                FreshetGrpc.getNearestMethod(),
                requests,
                (index, answer) -> answer.getNeighboursCount() == EmbeddedSearches.TOP)) {
            var unused = load.callsIn(GRPC_WARM_UP_SECONDS);
            return DoubleStream.generate(load::burst)
                    .limit(GRPC_ROUNDS)
                    .sorted()
                    .toArray()[GRPC_ROUNDS / 2];
        }
    }
}
