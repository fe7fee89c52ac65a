package dev.freshet.benchmarks;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.benchmarks.freshness.FreshnessBenchmark;
import dev.freshet.benchmarks.freshness.PartitionsBenchmark;
import dev.freshet.benchmarks.ingest.IngestBenchmark;
import dev.freshet.benchmarks.nearest.NearestBenchmark;
import dev.freshet.benchmarks.serving.BackfillBenchmark;
import dev.freshet.benchmarks.serving.DecideBenchmark;
import dev.freshet.benchmarks.serving.ManyKeysBenchmark;
import dev.freshet.benchmarks.serving.PolicyBenchmark;
import dev.freshet.benchmarks.serving.PythonBenchmark;
import dev.freshet.benchmarks.serving.ReadBenchmark;
import dev.freshet.benchmarks.serving.ScoreBenchmark;
import dev.freshet.benchmarks.serving.SearchBenchmark;
import dev.freshet.benchmarks.serving.SoakBenchmark;
import dev.freshet.benchmarks.serving.WideBenchmark;
import dev.freshet.benchmarks.storage.StorageBenchmark;
import dev.freshet.benchmarks.store.HotKeyBenchmark;
import dev.freshet.benchmarks.training.TrainingBenchmark;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Runs the groups that are named, or all, and prints their ratios as a table and as JSON. */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {
        Map<String, Callable<List<Ratio>>> groups = new LinkedHashMap<>();
        groups.put("decide", DecideBenchmark::run);
        groups.put("prompt", FreshnessBenchmark::ofPromptDecisions);
        groups.put("flink", IngestBenchmark::againstFlinkFunction);
        groups.put("store", HotKeyBenchmark::run);
        groups.put("ingest", IngestBenchmark::againstRivals);
        groups.put("read", ReadBenchmark::run);
        groups.put("python", PythonBenchmark::run);
        groups.put("score", ScoreBenchmark::run);
        groups.put("policy", PolicyBenchmark::run);
        groups.put("freshness", FreshnessBenchmark::run);
        groups.put("partitions", PartitionsBenchmark::run);
        groups.put("training", TrainingBenchmark::run);
        groups.put("wide", WideBenchmark::run);
        groups.put("backfill", BackfillBenchmark::run);
        groups.put("search", SearchBenchmark::run);
        groups.put("nearest", NearestBenchmark::run);
        groups.put("scale", IngestBenchmark::atTenTimes);
        groups.put("keys", ManyKeysBenchmark::run);
        groups.put("storage", StorageBenchmark::run);
        groups.put("soak", SoakBenchmark::run);
        List<String> chosen = arguments.length == 0 ? List.copyOf(groups.keySet()) : List.of(arguments);
        if (!groups.keySet().containsAll(chosen)) {
            System.err.println("The groups are " + groups.keySet());
            System.exit(2);
        }
        List<Ratio> ratios = new ArrayList<>();
        for (String group : chosen) {
            System.err.println("Running " + group + "...");
            for (Ratio ratio : requireNonNull(groups.get(group)).call()) {
                System.err.println(ratio.toRow());
                ratios.add(ratio);
            }
        }
        System.out.println("| Work | Against | Ours | Theirs | Ratio | Target |\n|---|---|---|---|---|---|");
        ratios.forEach(ratio -> System.out.println(ratio.toRow()));
        System.out.println("\n" + new ObjectMapper().writeValueAsString(ratios));
    }
}
