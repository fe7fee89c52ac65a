package dev.freshet.engine.simulator;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Headers;
import dev.freshet.decoding.Json;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.event.OffsetReset;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.route.CutOverBarrier;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.route.RouteStage;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.store.state.OrderedStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * One partition of one stage, run as Kafka Streams runs it with exactly-once: its input offsets, its store and its
 * output commit together or not at all. It outlives the instances that it runs on.
 */
public final class Task implements StageOutput {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Map<String, Hop> NEXT =
            Map.of("route", Hop.ADMIT, "admit", Hop.KEEP, "keep", Hop.SCORE, "score", Hop.ADMIT);

    /** That of its stage. */
    public final String name;

    public final int partition;
    public final List<SourcePartition> inputs;

    /** What route is given when it next starts. */
    public PromptScoring prompt = PromptScoring.NONE;

    private final String version;
    private final Broker broker;
    private final TransactionalStore store = new TransactionalStore();
    private final List<Runnable> uncommittedOutput = new ArrayList<>();
    private final Map<SourcePartition, Integer> committedOffsets = new HashMap<>();
    private final Map<SourcePartition, Integer> positions = new HashMap<>();
    private final List<Report> reports = new ArrayList<>();
    private Engine engine;
    private RouteStage route;
    private CutOverBarrier barrier;
    private Stage stage;
    private Runnable stop = () -> {};
    private boolean hasWorked;

    private Task(String version, String name, int partition, List<SourcePartition> inputs, Broker broker) {
        this.version = version;
        this.name = name;
        this.partition = partition;
        this.inputs = inputs;
        this.broker = broker;
    }

    /**
     * All of a version's tasks, those of route first, and the first entry of its progress log. Each source has one
     * topic of its own name.
     */
    public static List<Task> allOf(
            String version, List<String> sources, int sourcePartitions, int partitions, Broker broker) {
        List<Task> tasks = new ArrayList<>();
        IntStream.range(0, sourcePartitions)
                .forEach(number -> tasks.add(new Task(
                        version,
                        "route",
                        number,
                        sources.stream()
                                .map(source -> new SourcePartition(source, number))
                                .toList(),
                        broker)));
        List<Report> first = new ArrayList<>();
        for (int number = 0; number < partitions; number++) {
            for (Hop hop : Hop.values()) {
                tasks.add(
                        new Task(version, hop.stage(), number, List.of(inputOf(version, hop.stage(), number)), broker));
                broker.log(inputOf(version, hop.stage(), number)).add(Stage.emptyEnvelope());
                first.add(new Report.Sent(hop, number, 1));
            }
        }
        broker.progressOf(version).append(LogEntry.of(first));
        return tasks;
    }

    static SourcePartition inputOf(String version, String stage, int partition) {
        return new SourcePartition(version + "-to-" + stage, partition);
    }

    public boolean isRoute() {
        return name.equals("route");
    }

    /** Aborts its transaction, loses its heap, and starts on an instance from what has been committed. */
    public void startOn(Engine next) {
        stop();
        store.abort();
        uncommittedOutput.clear();
        reports.clear();
        hasWorked = false;
        positions.clear();
        positions.putAll(committedOffsets);
        engine = next;
        if (isRoute()) {
            Engine.Started<RouteStage> started = engine.startRoute(partition, prompt, this);
            route = started.stage();
            barrier = new CutOverBarrier(engine.context(), engine.progress());
            stop = started.stop();
            return;
        }
        Engine.Started<Stage> started = switch (name) {
            case "admit" -> engine.startAdmit(partition, store, store.committed, this);
            case "keep" -> engine.startKeep(partition, store, store.committed, this);
            default -> engine.startScore(partition, store, store.committed, this);
        };
        stage = started.stage();
        stop = started.stop();
    }

    public void crash() {
        startOn(engine);
    }

    /** Starts again from an offset, as if it had committed that. */
    public void resumeAt(SourcePartition input, int offset) {
        committedOffsets.put(input, offset);
        crash();
    }

    /** What its consumer does when it cannot go on from its offset. */
    public void reset(SourcePartition input, OffsetReset reset) {
        positions.put(input, (int) reset.to());
        route.reset(input.topic(), reset);
        hasWorked = true;
    }

    /** What a week without members does. */
    public void forgetOffsets() {
        committedOffsets.clear();
        crash();
    }

    /** Reads its inputs from their start, without a restart, as after its topics were made again. */
    public void rewind() {
        committedOffsets.clear();
        positions.clear();
    }

    /** Takes it out of its instance's local stages. */
    public void stop() {
        stop.run();
    }

    public void process(SourcePartition input, int most) {
        List<byte[]> log = broker.log(input);
        TopicAssignment assignment = engine.control().assignment();
        if (isRoute()
                && (engine.context().topics().sourcesOf(input.topic()).isEmpty()
                        || assignment.standing().unreadTopics().contains(input.topic()))) {
            return;
        }
        long end = Math.min(
                log.size(),
                isRoute() && !barrier.isOpen(assignment) ? barrier.holdsFrom(assignment, input) : Long.MAX_VALUE);
        for (int done = 0; done < most && positions.getOrDefault(input, 0) < end; done++) {
            int offset = positions.merge(input, 1, Integer::sum) - 1;
            hasWorked = true;
            if (!isRoute()) {
                stage.accept(offset, log.get(offset));
            } else if (log.get(offset) != null) {
                route.accept(input.topic(), offset, engine.context().now(), null, log.get(offset), Headers.NONE);
            }
        }
    }

    /** The first half of a commit. A task that has had no input does nothing, unless it says that it has work. */
    public void flush() {
        if (isRoute() ? route.isDue() : stage.isDue()) {
            hasWorked = true;
            if (!isRoute()) {
                stage.wake();
            }
        }
        if (hasWorked && isRoute()) {
            route.flush();
        } else if (hasWorked) {
            stage.flush();
        }
    }

    /** Tells whether it had anything to commit. */
    public boolean commit() {
        return commit(() -> {});
    }

    /** {@code meanwhile} runs when its envelopes are in their topics, and its entry is not yet in the progress log. */
    boolean commit(Runnable meanwhile) {
        flush();
        if (!hasWorked) {
            return false;
        }
        uncommittedOutput.forEach(Runnable::run);
        uncommittedOutput.clear();
        meanwhile.run();
        if (!reports.isEmpty()) {
            broker.progressOf(version).append(LogEntry.of(reports));
        }
        reports.clear();
        store.commit();
        committedOffsets.putAll(positions);
        if (!isRoute()) {
            stage.committed();
        }
        hasWorked = false;
        return true;
    }

    public long committedOffset(SourcePartition input) {
        return committedOffsets.getOrDefault(input, 0);
    }

    /** What its store has committed. */
    public OrderedStore records() {
        return store.committed;
    }

    public boolean hasJournal() {
        return !store.scan(new byte[] {'j'}, new byte[] {'k'}, 1).isEmpty();
    }

    @Override
    public void forward(int to, byte[] envelope) {
        uncommittedOutput.add(() -> {
            List<byte[]> log = broker.log(inputOf(version, NEXT.get(name).stage(), to));
            log.add(envelope);
            broker.envelopeBytes += envelope.length;
            reports.add(new Report.Sent(NEXT.get(name), to, log.size()));
        });
    }

    @Override
    public void report(Report report) {
        reports.add(report);
    }

    @Override
    public void publishScore(ScorerPlan scorer, byte[] key, byte[] json) {
        publish(Broker.SCORES, key, json);
    }

    @Override
    public void publishDecision(ScorerPlan scorer, byte[] key, byte[] json) {
        publish(Broker.DECISIONS, key, json);
    }

    @Override
    public void publishDeadLetter(byte[] json) {
        publish(Broker.DEAD_LETTERS, null, json);
    }

    @Override
    public void publish(String topic, byte[] key, byte[] json) {
        try {
            Broker.Result result =
                    new Broker.Result(version, topic, JSON.readTree(json == null ? Json.deletionOf(key) : json));
            uncommittedOutput.add(() -> broker.publish(result));
        } catch (IOException malformed) {
            throw new UncheckedIOException(malformed);
        }
    }

    @Override
    public void publishForConnect(boolean score, String result, byte[] key, byte[] json) {
        throw new UnsupportedOperationException("no simulated pipeline writes for Kafka Connect");
    }

    @Override
    public void archive(SourcePartition from, byte[] record) {
        throw new UnsupportedOperationException("no simulated deployment has an archive");
    }

    @Override
    public String toString() {
        return "v" + version + " " + name + "-" + partition;
    }
}
