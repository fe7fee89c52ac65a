package dev.freshet.serving.training;

import dev.freshet.decoding.Json;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.files.ProgressListener;
import dev.freshet.files.TargetSchema;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.offline.replay.Replay;
import dev.freshet.offline.training.KeyedRows;
import dev.freshet.offline.training.KnownLabels;
import dev.freshet.offline.training.OutputColumn;
import dev.freshet.offline.training.TableOutput;
import dev.freshet.offline.training.TrainingSet;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes one long table for a caller, with the code that the {@code training-set} command uses. */
public final class TableWork {

    private static final long REPORT_NANOS = Duration.ofMillis(250).toNanos();
    private static final int LONGEST_EXAMPLE = 400;

    private final Plan defined;
    private final TableCaller caller;
    private final long heap;
    private final Runnable pace;
    private final LongAdder refused = new LongAdder();
    private final AtomicReference<@Nullable String> firstRefused = new AtomicReference<>();

    /**
     * Work on a pipeline's tables.
     *
     * @param heap about how many bytes it may hold
     * @param pace is called after each small step, and may pause or end the work
     */
    public TableWork(Plan defined, TableCaller caller, long heap, Runnable pace) {
        this.defined = defined;
        this.caller = caller;
        this.heap = heap;
        this.pace = pace;
    }

    /** The plan whose sources the history must give. */
    public static Plan planFor(Plan defined, TrainingRequest request) {
        ServiceSpec service = defined.service(request.service());
        return request.columns().isEmpty() ? defined.describing(service) : defined;
    }

    public void trainingSet(TrainingRequest request, History history) {
        ServiceSpec service = defined.service(request.service());
        Inspection existing = history.deployment();
        try (Replay replay = new Replay(
                defined,
                existing == null ? new Erasures() : existing.state().erasures(),
                this::refuse,
                this::begin,
                heap)) {
            if (request.columns().isEmpty()) {
                ofEvents(service, request, history, replay);
            } else {
                ofRows(service, request, history, replay);
            }
        }
        if (refused.sum() > 0) {
            caller.warn(refused.sum() + " events or rows do not count, or have no features. The first is "
                    + firstRefused.get());
        }
    }

    public void labels(String name, Instant asOf, Deployment deployment) {
        ScorerPlan scorer = defined.scorer(name);
        scorer.requireEvents();
        try (KnownLabels labels = new KnownLabels(asOf.toEpochMilli(), heap)) {
            labels.read(deployment, scorer, this::begin, caller::warn);
            labels.list(deployment, scorer, this::begin, new Output());
        }
    }

    private void ofRows(ServiceSpec service, TrainingRequest request, History history, Replay replay) {
        KeyedRows keyed = new KeyedRows(defined, service, request.timeColumn(), "time_column");
        try {
            keyed.requireTime(request.columns());
            keyed.requireKeys(request.columns());
        } catch (RequestException misfit) {
            throw misfit.at("the table of rows");
        }
        TargetSchema schema = keyed.schema();
        caller.want(request.columns().stream()
                .filter(name -> schema.columns().stream().anyMatch(KeyedRows.among(List.of(name))))
                .toList());
        schema.expected().stream()
                .filter(KeyedRows.among(request.columns()).negate())
                .forEach(column -> caller.warn(
                        "the rows have no column '" + column.label() + "', so the features that use it are missing."));

        Output out = new Output();
        out.begin(keyed.features().stream().map(OutputColumn::of).toList());
        List<@Nullable Object[]> rows = new ArrayList<>();
        keyed.lookUp(
                replay,
                receiver -> {
                    receive(request.rows(), json -> receiver.accept(keyed.timeOf(json), json));
                    read(history, replay, keyed.selection().sourcesRead());
                },
                (json, values) -> {
                    rows.add(values);
                    if (rows.size() == TableOutput.ROWS_AT_ONCE) {
                        out.write(rows);
                        rows.clear();
                    }
                });
        out.write(rows);
    }

    private void receive(long announced, Consumer<byte[]> receiver) {
        LongAdder count = new LongAdder();
        try (ProgressListener.Meter meter = begin("Rows", announced, "rows")) {
            caller.receive(json -> {
                count.increment();
                if (count.sum() > announced) {
                    throw RequestException.badInput("more than the " + announced + " rows came that were announced");
                }
                try {
                    receiver.accept(json);
                } catch (RequestException wrong) {
                    throw wrong.at("row " + count.sum() + " of " + announced);
                }
                meter.advance(1);
            });
        }
        if (count.sum() < announced) {
            throw RequestException.badInput("only " + count.sum() + " of the " + announced + " rows came");
        }
    }

    private void ofEvents(ServiceSpec service, TrainingRequest request, History history, Replay replay) {
        Instant asOf = request.labelsAsOf();
        Trigger trigger = defined.triggerFor(service);
        try (KnownLabels labels = asOf == null ? null : new KnownLabels(asOf.toEpochMilli(), heap)) {
            if (labels != null) {
                labels.read(
                        deploymentOf(history).deployment(),
                        TrainingSet.scorerOf(defined, service, "labels_as_of"),
                        this::begin,
                        caller::warn);
            }
            TrainingSet set = new TrainingSet(service, trigger.source().declared(), new Output(), labels);
            if (request.fromScores()) {
                set.writeLogged(
                        defined,
                        TrainingSet.scorerOf(defined, service, "from_scores"),
                        deploymentOf(history),
                        replay.sorter(),
                        request::covers,
                        this::begin,
                        caller::warn);
            } else {
                read(history, replay, trigger.awaitedSources().stream());
                set.write(replay, trigger, request::covers);
            }
            if (set.erased() > 0) {
                caller.warn(set.erased() + " events are left out, since one of their keys has been erased.");
            }
        }
    }

    private static Inspection deploymentOf(History history) {
        Inspection existing = history.deployment();
        if (existing == null) {
            throw RequestException.badInput("files have no labels or scores; ask a deployment for those");
        }
        return existing;
    }

    private void read(History history, Replay replay, Stream<SourcePlan> read) {
        List<SourcePlan> needed =
                read.flatMap(SourcePlan::topicSources).distinct().toList();
        history.read(replay, needed, caller::warn);
        replay.warnOfEmpty(needed, caller::warn);
    }

    private void refuse(DeadLetter letter, String place, Json.Writing evidence) {
        String example = place + ": " + letter.detail();
        firstRefused.compareAndSet(
                null, Messages.printable(example.substring(0, Math.min(LONGEST_EXAMPLE, example.length()))));
        refused.increment();
    }

    private ProgressListener.Meter begin(String phase, long total, String unit) {
        return new ProgressListener.Meter() {
            private long done;
            private long reportedAt = System.nanoTime();

            @Override
            public synchronized void advance(long more) {
                done += more;
                pace.run();
                if (System.nanoTime() - reportedAt > REPORT_NANOS) {
                    close();
                }
            }

            @Override
            public synchronized void close() {
                reportedAt = System.nanoTime();
                caller.progress(phase, done, total, unit);
            }
        };
    }

    private final class Output implements TableOutput {
        private List<OutputColumn> headings = List.of();

        @Override
        public void begin(List<OutputColumn> given) {
            headings = given;
            caller.send(headings, List.of());
        }

        @Override
        public void write(List<@Nullable Object[]> rows) {
            if (!rows.isEmpty()) {
                caller.send(headings, rows);
                pace.run();
            }
        }
    }
}
