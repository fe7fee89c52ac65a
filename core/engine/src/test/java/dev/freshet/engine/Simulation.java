package dev.freshet.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Pipeline;
import dev.freshet.decoding.Formats;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.simulator.Broker;
import dev.freshet.engine.simulator.ProgressReader;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.WorkLimits;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.engine.time.Timing;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.Adoption;
import dev.freshet.planner.Difference;
import dev.freshet.planner.Fit;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Lineage;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The simulator's tasks on one instance, for a test that scripts each step and sets the clock. Each source has one
 * topic of its own name.
 */
final class Simulation implements SourceTopics {
    public final List<JsonNode> scores = new ArrayList<>();
    final List<JsonNode> deadLetters = new ArrayList<>();
    final Map<String, List<JsonNode>> published = new HashMap<>();
    final List<Task> tasks;
    LocalReader reader;
    Plan plan;
    long topicId = 1;
    int sourcePartitions = ShopHistory.PARTITIONS;
    long now = Instant.parse("2024-01-01T00:00:00Z").toEpochMilli();

    StageContext context;
    final ControlView control = ControlView.alone();
    LocalStages local;
    Engine engine;
    private ProgressReader progress;
    final Broker broker = new Broker(result -> (switch (result.topic()) {
                case Broker.SCORES -> scores;
                case Broker.DEAD_LETTERS -> deadLetters;
                default -> published.computeIfAbsent(result.topic(), name -> new ArrayList<>());
            })
            .add(result.value()));

    Simulation(Pipeline pipeline, int partitions) {
        this(pipeline, partitions, 4000);
    }

    Simulation(Pipeline pipeline, int partitions, long cacheBytes) {
        this(pipeline, partitions, cacheBytes, empty -> {});
    }

    /** {@code earlier} fills the topics before the progress log begins. */
    Simulation(Pipeline pipeline, int partitions, long cacheBytes, Consumer<Broker> earlier) {
        earlier.accept(broker);
        start(Plan.of(pipeline), partitions, WorkLimits.of(cacheBytes, 1));
        tasks = Task.allOf(
                "1", plan.topicSources().stream().map(SourcePlan::name).toList(), sourcePartitions, partitions, broker);
        tasks.forEach(task -> task.startOn(engine));
    }

    /** Stops every task without a commit, and starts it again with other definitions, as an upgrade from the first release may. */
    void restartWith(Pipeline pipeline) {
        assertThat(Difference.between(FormatOneManifest.of(plan), Plan.of(pipeline))
                        .rebuild())
                .isEmpty();
        Adoption adopted =
                Adoption.of(FormatOneManifest.of(plan), Plan.of(pipeline)).orElseThrow();
        start(
                Fit.of(new Lineage(adopted.first(), List.of(adopted.manifest()), 1, Map.of()), Plan.of(pipeline))
                        .plan(),
                context.partitions(),
                context.limits());
        tasks.forEach(task -> task.startOn(engine));
    }

    private void start(Plan started, int partitions, WorkLimits limits) {
        plan = started;
        context = new StageContext(plan, this, partitions, () -> now, Timing.DEFAULT, limits);
        engine = new Engine(context, Shop.models(plan), Formats.JSON, control, true);
        local = engine.local();
        reader = new LocalReader(context, local);
        progress = new ProgressReader(engine, broker.progressOf("1"), 100, () -> {});
    }

    void send(String source, int partition, String json) {
        log(new SourcePartition(source, partition)).add(json.getBytes(UTF_8));
    }

    /** Runs the chosen tasks until they have nothing left to do at this wall time. */
    void drain(Predicate<Task> running) {
        for (int round = 0;
                round
                        < 6
                                + 3
                                        * plan.sources().stream()
                                                .filter(SourcePlan::isMadeByTriggers)
                                                .count();
                round++) {
            for (Task task : tasks.stream().filter(running).toList()) {
                task.inputs.forEach(input -> task.process(input, Integer.MAX_VALUE));
                commit(task);
            }
        }
    }

    /**
     * Commits a task, with all the progress that it can know before, and that it brings about. False if it had nothing
     * to.
     */
    boolean commit(Task task) {
        if (task.isRoute()) {
            progress.heartbeat(partition -> partition == task.partition).run();
        }
        progress.read(Integer.MAX_VALUE);
        boolean committed = task.commit();
        progress.read(Integer.MAX_VALUE);
        return committed;
    }

    /** Runs everything until all lookups have waited long enough. */
    void settle() {
        for (int i = 0; i < 3; i++) {
            drain(task -> true);
            now += 1001;
        }
    }

    Map<String, Object> read(String service, String entity, long time) {
        ReadPlan readPlan = reader.online.planFor(service);
        Object[] values = reader.read(readPlan, entity.getBytes(UTF_8), time).values();
        Map<String, Object> named = new HashMap<>();
        IntStream.range(0, values.length)
                .forEach(i -> named.put(readPlan.selection().names().get(i), values[i]));
        return named;
    }

    /** Deletes the sources' topics and creates them again, which takes their committed offsets too. */
    void recreateTopics() {
        topicId++;
        plan.topicSources()
                .forEach(source ->
                        partitionsOf(source).forEach(partition -> log(partition).clear()));
        tasks.stream().filter(Task::isRoute).forEach(Task::rewind);
    }

    /** The token for all that has been sent. */
    Token token() {
        return new Token(plan.topicSources().stream()
                .flatMap(source -> partitionsOf(source).stream())
                .collect(Collectors.toMap(partition -> partition, partition ->
                        (long) log(partition).size())));
    }

    long storedBytes() {
        return tasks.stream()
                .flatMap(task -> task.records().scan(new byte[0], new byte[] {-1}, Integer.MAX_VALUE).stream())
                .filter(entry -> entry.key()[0] != 's')
                .mapToLong(entry -> entry.value().length)
                .sum();
    }

    private List<byte[]> log(SourcePartition partition) {
        return broker.log(partition);
    }

    @Override
    public List<SourcePartition> partitionsOf(SourcePlan source) {
        return IntStream.range(0, sourcePartitions)
                .mapToObj(number -> new SourcePartition(source.name(), number))
                .toList();
    }

    @Override
    public List<SourcePlan> sourcesOf(String topic) {
        return plan.topicSources().stream()
                .filter(source -> source.name().equals(topic))
                .toList();
    }

    @Override
    public boolean isInbox(String topic) {
        return false;
    }

    @Override
    public long idOf(String topic, boolean fresh) {
        return topicId;
    }

    @Override
    public long caughtUpAt(SourcePartition partition, long nextOffset) {
        long committed = tasks.get(partition.partition()).committedOffset(partition);
        return Math.max(nextOffset, committed) >= log(partition).size() ? now : Progress.NEVER;
    }
}
