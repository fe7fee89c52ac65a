package dev.freshet.engine.simulator;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.time.SourcePartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** In-memory topics. They hold only what has been committed. */
public final class Broker {
    /**
     * A record of a result topic.
     *
     * @param version the one that wrote it
     * @param topic {@link #SCORES}, {@link #DEAD_LETTERS} or a publication's name
     */
    public record Result(String version, String topic, JsonNode value) {}

    public static final String SCORES = "-scores";
    public static final String DECISIONS = "-decisions";
    public static final String DEAD_LETTERS = "-dead-letters";

    private final Map<SourcePartition, List<byte[]>> logs = new HashMap<>();
    private final Consumer<Result> results;

    long envelopeBytes;

    /** By version. */
    private final Map<String, ProgressTopic> progress = new HashMap<>();

    /** A version's progress log, whose entries below {@link #start} have been deleted. */
    public static final class ProgressTopic {
        final List<byte[]> entries = new ArrayList<>();
        int start;
        long bytes;

        public int start() {
            return start;
        }

        void append(LogEntry entry) {
            byte[] record = entry.toBytes();
            entries.add(record);
            bytes += record.length;
        }
    }

    public ProgressTopic progressOf(String version) {
        return progress.computeIfAbsent(version, any -> new ProgressTopic());
    }

    public Broker(Consumer<Result> results) {
        this.results = results;
    }

    /** A null stands for an offset that no consumer is given: an aborted record, or a transaction's marker. */
    public List<byte[]> log(SourcePartition partition) {
        return logs.computeIfAbsent(partition, name -> new ArrayList<>());
    }

    void publish(Result result) {
        results.accept(result);
    }
}
