package dev.freshet.benchmarks.revisions;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.ingest.IngestRounds;
import dev.freshet.benchmarks.revisions.Workload.Runner;
import dev.freshet.benchmarks.serving.ReadRounds;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Compares this checkout's rates with those of others. Its arguments are the work, the number of starts and the other
 * checkouts.
 *
 * <p>The builds take turns at many short rounds, in a shuffled order, so that a slow minute of the machine falls on all
 * alike. They do not run at once, since that starves their JITs.
 */
public final class Comparison {
    private static final int WARM_UP_ROUNDS = 10;
    private static final int ROUNDS = 25;

    private final Workload workload;
    private final List<Path> others;
    private final Random turns = new Random(1);
    private final Map<String, PairedRates> results = new TreeMap<>();

    private Comparison(Workload workload, List<Path> others) {
        this.workload = workload;
        this.others = others;
    }

    public static void main(String[] arguments) throws Exception {
        Workload workload = switch (arguments[0]) {
            case "keep" -> new IngestRounds(false);
            case "score" -> new IngestRounds(true);
            case "read" -> new ReadRounds();
            default -> throw new IllegalArgumentException("the work is keep, score or read");
        };
        Comparison comparison = new Comparison(
                workload, Stream.of(arguments).skip(2).distinct().map(Path::of).toList());
        for (int start = 0; start < Integer.parseInt(arguments[1]); start++) {
            comparison.measure(start);
        }
        System.out.println("| Work | Against | Ours | Theirs | Ratio | Each start |");
        System.out.println("|---|---|---|---|---|---|");
        comparison.results.forEach((title, rates) -> System.out.println("| " + title + " | " + rates.toCells() + " |"));
    }

    private void measure(int start) throws Exception {
        try (Broker broker = new Broker();
                Closer closer = Closer.create()) {
            List<Path> checkouts = new ArrayList<>(others);
            checkouts.add(Child.THIS_CHECKOUT);
            Collections.shuffle(checkouts, turns);
            Map<Path, Runner> runners = new TreeMap<>();
            for (Path checkout : checkouts) {
                Runner runner = workload.start(checkout, broker, "build" + runners.size(), WARM_UP_ROUNDS + ROUNDS);
                closer.register(runner::close);
                runners.put(checkout, runner);
            }
            for (String job :
                    requireNonNull(runners.get(Child.THIS_CHECKOUT)).jobs().keySet()) {
                for (int round = 0; round < WARM_UP_ROUNDS; round++) {
                    inTurn(runners, job);
                }
                for (int round = 0; round < ROUNDS; round++) {
                    note(start, job, inTurn(runners, job));
                }
            }
            for (Runner runner : runners.values()) {
                runner.check();
            }
        }
    }

    private Map<Path, Double> inTurn(Map<Path, Runner> runners, String job) throws Exception {
        List<Map.Entry<Path, Runner>> order = new ArrayList<>(runners.entrySet());
        Collections.shuffle(order, turns);
        Map<Path, Double> rates = new TreeMap<>();
        for (Map.Entry<Path, Runner> build : order) {
            rates.put(
                    build.getKey(),
                    requireNonNull(build.getValue().jobs().get(job)).call());
        }
        return rates;
    }

    private void note(int start, String work, Map<Path, Double> rates) {
        System.err.printf(Locale.ROOT, "Start %d, %s: %s%n", start, work, rates);
        for (Path other : others) {
            results.computeIfAbsent(work + " | " + other.getFileName(), title -> new PairedRates())
                    .add(start, requireNonNull(rates.get(Child.THIS_CHECKOUT)), requireNonNull(rates.get(other)));
        }
    }
}
