package dev.freshet.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Decider;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.decision.Policy;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.offline.replay.FileEvents;
import dev.freshet.offline.replay.Rejects;
import dev.freshet.offline.replay.Replay;
import dev.freshet.offline.replay.ReplayEvent;
import dev.freshet.offline.training.KnownLabels;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.policy.backtest.Backtest;
import dev.freshet.policy.backtest.PastEvent;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.LabelReader;
import dev.freshet.policy.lists.ListEntry;
import dev.freshet.policy.lists.ListHistory;
import dev.freshet.policy.lists.Lists;
import dev.freshet.policy.rules.CompiledPolicy;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.policy.rules.PolicyReader;
import dev.freshet.policy.rules.Variables;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.store.value.ValueType;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The options of a backtest that needs no server, and its run. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class FileBacktest {
    private static final int BATCH = 1024;

    @Option(
            names = "--pipeline",
            paramLabel = "P",
            description = "For files: a bundled example, a class name or a .java file.")
    @Nullable
    String pipeline;

    @Option(names = "--classpath", paramLabel = "JAR", description = "A jar or folder with its classes.")
    List<Path> classpath = new ArrayList<>();

    @Mixin
    InputOptions inputs;

    @Option(
            names = "--scores",
            paramLabel = "FILE",
            description = "In place of events, what --out wrote or 'freshet scores' printed. That is quicker.")
    @Nullable
    Path scores;

    @Option(
            names = "--model",
            paramLabel = "SCORER=FILE",
            converter = Assignment.Converter.class,
            description = "With --input, the live model (default: the pipeline's).")
    List<Assignment> models = new ArrayList<>();

    @Option(
            names = "--live-policy",
            paramLabel = "FILE",
            description = "With --input, the policy to compare with (default: the pipeline's).")
    @Nullable
    Path livePolicy;

    @Option(names = "--labels", paramLabel = "FILE", description = "Has the labels, by the events' id.")
    @Nullable
    Path labels;

    @Option(
            names = "--list",
            paramLabel = "LIST=FILE",
            converter = Assignment.Converter.class,
            description = "A list's values, each optionally with the times added and expires.")
    List<Assignment> listFiles = new ArrayList<>();

    @Option(names = "--out", paramLabel = "FILE", description = "Write each event's new decision here, as JSON Lines.")
    @Nullable
    Path out;

    @Mixin
    FileFlags format;

    boolean isWanted(CommandSpec command) {
        boolean wanted = !inputs.isEmpty() || scores != null;
        String wrong = null;
        if (wanted && pipeline == null) {
            wrong = "--input and --scores need --pipeline";
        } else if (scores != null && (!inputs.isEmpty() || livePolicy != null)) {
            wrong = "--scores has the live decisions, so it takes neither --input nor --live-policy";
        } else if (!wanted && (livePolicy != null || labels != null || out != null || !listFiles.isEmpty())) {
            wrong = "--live-policy, --labels, --list and --out need --input or --scores";
        } else if (out != null && Files.exists(out)) {
            wrong = "--out names a file that exists";
        } else if (inputs.isEmpty() && !models.isEmpty()) {
            System.err.println("Warning: --model counts only with --input; --try-model names the model to try.");
        }
        if (wrong != null) {
            throw new ParameterException(command.commandLine(), wrong);
        }
        return wanted;
    }

    JsonNode run(BacktestCommand asked, RefusalTally refusals) {
        Plan plan = Plan.of(Pipelines.find(requireNonNull(pipeline), classpath));
        ScorerPlan scorer = plan.scorer(asked.scorer);
        scorer.requireEvents();
        List<FileEvents.Input> files = inputs.filesOf(plan, asked.command);
        Lists lists = readLists();
        CompiledPolicy live = compile(livePolicy, scorer, lists);
        CompiledPolicy tried = asked.policy == null ? live : compile(asked.policy, scorer, lists);
        try (Models loaded = scores != null ? new Models(Map.of()) : ModelFiles.load(plan, filesOf(models));
                Models trial = asked.model == null
                        ? new Models(Map.of())
                        : ModelFiles.load(plan, Map.of(asked.scorer, Path.of(asked.model)));
                KnownLabels known = new KnownLabels(Long.MAX_VALUE);
                OutputStream written = out == null
                        ? OutputStream.nullOutputStream()
                        : new BufferedOutputStream(Files.newOutputStream(out))) {
            Models.Named liveModel = modelIn(loaded, scorer);
            if (scores == null && liveModel == null && tried.document().rules().isEmpty()) {
                loaded.require(scorer);
            }
            Backtest backtest =
                    new Backtest(scorer, tried, asked.model != null ? modelIn(trial, scorer) : liveModel, asked.amount);
            if (asked.genuine.days != null) {
                backtest.takeUnlabelledForGenuine(asked.genuine.days, System.currentTimeMillis());
            }
            Function<Candidate, Label.Truth> truths = labelsOf(asked.label, scorer, files, known);
            Consumer<List<PastEvent>> receiver = events -> backtest.add(events, truths).stream()
                    .filter(any -> out != null)
                    .forEach(outcome -> write(written, outcome));
            if (scores != null) {
                readScores(scores, scorer, asked, receiver);
            } else {
                replay(
                        plan,
                        files,
                        new Decider(scorer, Objects.requireNonNullElse(liveModel, Models.RULES), live.alone()),
                        asked,
                        refusals,
                        receiver);
            }
            format.report();
            ObjectNode report = backtest.report();
            tried.vet().forEach(report.putArray("warnings")::add);
            return report;
        } catch (IOException | UncheckedIOException failure) {
            throw new CommandException("cannot write " + out + ": " + Messages.rootCause(failure));
        }
    }

    private static Map<String, Path> filesOf(List<Assignment> named) {
        return named.stream()
                .collect(Collectors.toMap(Assignment::name, one -> Path.of(one.value()), (first, last) -> last));
    }

    private static Models.@Nullable Named modelIn(Models models, ScorerPlan scorer) {
        Models.InUse loaded = models.loadedFor(scorer);
        return loaded == null ? null : loaded.live();
    }

    private static CompiledPolicy compile(@Nullable Path file, ScorerPlan scorer, Lists lists) {
        PolicyDocument document =
                file == null ? PolicyDocument.of(scorer) : PolicyReader.read(PolicyCommand.read(file));
        try {
            CompiledPolicy policy = new CompiledPolicy(file == null ? Policy.FIRST : 0, document, scorer, lists);
            var unused = policy.vet();
            return policy;
        } catch (RequestException refused) {
            throw refused.at(String.valueOf(file));
        }
    }

    private Lists readLists() {
        record Row(ListEntry entry, long added) {}
        ColumnSpec added = ColumnSpec.of("added", ValueType.TIME, false);
        ObjectDecoder times = new ObjectDecoder(List.of(added), ZoneOffset.UTC, any -> true);
        Map<String, List<Row>> rows = new HashMap<>();
        for (Assignment list : listFiles) {
            List<Row> own = rows.computeIfAbsent(Lists.checkedName(list.name()), any -> new ArrayList<>());
            new RowFile(
                            Path.of(list.value()),
                            format,
                            "a list",
                            Stream.concat(ListEntry.COLUMNS.stream(), Stream.of(added))
                                    .toList())
                    .forEach(json -> own.add(new Row(
                            ListEntry.parseRow(json),
                            times.decode(json)[0] instanceof Instant time ? time.toEpochMilli() : Long.MIN_VALUE)));
        }
        Lists lists = new Lists();
        rows.forEach((name, own) -> {
            ListHistory list = lists.toChange(name);
            own.sort(Comparator.comparingLong(Row::added));
            own.forEach(row -> list.add(
                    row.entry().value(),
                    new ListHistory.Note(
                            row.added(), "", false, null, row.entry().expires())));
        });
        return lists;
    }

    /** A column that the source does not declare is read from its files by id. */
    private Function<Candidate, Label.Truth> labelsOf(
            @Nullable String column, ScorerPlan scorer, List<FileEvents.Input> files, KnownLabels known) {
        List<Path> labelled = labels != null
                ? List.of(labels)
                : files.stream()
                        .filter(input -> column != null && input.source().hasEventsOf(scorer.source()))
                        .map(FileEvents.Input::file)
                        .toList();
        if (column != null
                && labels == null
                && (labelled.isEmpty() || new Variables(scorer).find(column).isPresent())) {
            return Backtest.labelsIn(scorer, column);
        }
        LabelReader reader = new LabelReader(scorer.idColumn(), Objects.requireNonNullElse(column, "label"));
        long now = System.currentTimeMillis();
        labelled.forEach(file -> new RowFile(file, format, "the labels", reader.columns())
                .forEach(json -> known.add(reader.read(json, now))));
        return event -> known.truthOf(event.id());
    }

    private void readScores(Path file, ScorerPlan scorer, BacktestCommand asked, Consumer<List<PastEvent>> receiver) {
        List<PastEvent> batch = new ArrayList<>();
        new RowFile(file, format, "scores", List.of()).forEach(json -> {
            PastEvent past = PastEvent.read(scorer, json);
            long time = past.event().time();
            if (asked.covers(time)) {
                batch.add(past.asOf(new PolicyTime(time, time)));
            }
            if (batch.size() == BATCH) {
                receiver.accept(batch);
                batch.clear();
            }
        });
        receiver.accept(batch);
    }

    private void replay(
            Plan plan,
            List<FileEvents.Input> files,
            Decider live,
            BacktestCommand asked,
            RefusalTally refusals,
            Consumer<List<PastEvent>> receiver) {
        Rejects rejects = (letter, place, evidence) -> {
            synchronized (refusals) {
                refusals.count(letter.reason().name(), place + ": " + letter.detail());
            }
        };
        Trigger trigger = requireNonNull(live.scorer().trigger());
        try (Replay replay = new Replay(plan, new Erasures(), rejects, ProgressBar::new)) {
            new FileEvents(replay, format.toOptions()).read(files);
            trigger.awaitedSources().stream()
                    .flatMap(SourcePlan::topicSources)
                    .distinct()
                    .filter(source -> replay.sizeOf(source) == 0)
                    .forEach(source -> System.err.println(
                            "Warning: the scorer uses '" + source.name() + "', which was given no events."));
            replay.describe(trigger, false, asked::covers, results -> {
                List<Candidate> events = results.stream()
                        .filter(result -> result.values() != null)
                        .map(result -> candidateOf(live.scorer(), result))
                        .toList();
                Iterator<Outcome> outcomes = live.decide(events).iterator();
                receiver.accept(events.stream()
                        .map(event -> PastEvent.of(event, live.named().name(), outcomes.next()))
                        .toList());
            });
        }
    }

    /** An event of a file arrives at its own time. */
    private static Candidate candidateOf(ScorerPlan scorer, Replay.Result result) {
        ReplayEvent event = result.query().event;
        return new Candidate(
                event.label(),
                event.time(),
                event.cells(),
                new PolicyTime(event.time(), event.time()),
                scorer.keys().in(event.cells()),
                false,
                false,
                requireNonNull(result.values()),
                Warnings.NONE);
    }

    private static void write(OutputStream out, Outcome outcome) {
        try {
            if (outcome instanceof Outcome.Score score) {
                out.write(score.toJson(json -> {}));
                out.write('\n');
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
