package dev.freshet.cli;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ServiceSpec;
import dev.freshet.engine.control.Erasures;
import dev.freshet.files.EventSorter;
import dev.freshet.formats.WireFormats;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.offline.replay.FileEvents;
import dev.freshet.offline.replay.Replay;
import dev.freshet.offline.replay.TopicEvents;
import dev.freshet.offline.training.KeyedRowFile;
import dev.freshet.offline.training.KeyedRows;
import dev.freshet.offline.training.KnownLabels;
import dev.freshet.offline.training.LabelFile;
import dev.freshet.offline.training.Labels;
import dev.freshet.offline.training.TableFile;
import dev.freshet.offline.training.TrainingSet;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "training-set",
        description = "Write a service's features at past events, from files or topics. Needs no server.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TrainingSetCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Parameters(paramLabel = "SERVICE", description = "The service.")
    String serviceName;

    @Mixin
    PipelineOptions pipeline;

    @Mixin
    InputOptions inputs;

    @Option(names = "--out", required = true, paramLabel = "FILE", description = "A .csv, .csv.gz or .parquet file.")
    Path out;

    @Option(names = "--labels", paramLabel = "FILE", description = "Columns to add, by the events' id.")
    @Nullable
    Path labels;

    @Option(
            names = "--labels-as-of",
            paramLabel = "TIME|now",
            converter = TimeArgument.OrNow.class,
            description = "Add the deployment's labels, as they were known at this time.")
    @Nullable
    Instant labelsAsOf;

    @Option(
            names = "--rows",
            paramLabel = "FILE",
            description = "Keys and times to write a row for, in place of the events.")
    @Nullable
    Path rows;

    @Option(
            names = "--time-column",
            paramLabel = "NAME",
            description = "Of that file (default: the source's, or one such as as_of).")
    @Nullable
    String timeColumn;

    @Option(names = "--from-scores", description = "Take the features that the service's scorer has logged.")
    boolean fromScores;

    @Option(names = "--raw-text", description = "In CSV, leave text as it is even where a spreadsheet would run it.")
    boolean rawText;

    @Option(
            names = "--max-refused",
            paramLabel = "SHARE",
            converter = Share.class,
            description =
                    "Exit with 0 unless more than this share of a source's rows is refused, such as 0.001 or 0.1%% (default: 0).")
    BigDecimal maxRefused = BigDecimal.ZERO;

    @Option(
            names = "--topic",
            paramLabel = "SOURCE=TOPIC",
            converter = Assignment.Converter.class,
            description = "A topic of yours to read, besides those that the deployment does.")
    List<Assignment> topics = new ArrayList<>();

    @Mixin
    DeploymentOptions where;

    @Mixin
    RegistryOptions registry;

    @Mixin
    FileFlags format;

    @Override
    public Integer call() throws IOException {
        require(TableFile.canWrite(out), "--out must end in .csv, .csv.gz or .parquet");
        require(
                !inputs.isEmpty() || where.isGiven() || fromScores,
                "give files with --input, or topics with --bootstrap-servers or --data-dir");
        require(topics.isEmpty() || where.isGiven(), "--topic needs --bootstrap-servers or --data-dir");
        require(!fromScores || (inputs.isEmpty() && rows == null), "--from-scores takes neither --input nor --rows");
        require(
                rows == null || (labels == null && labelsAsOf == null),
                "--rows keeps its own columns, so it takes no --labels");
        require(labels == null || labelsAsOf == null, "give either --labels or --labels-as-of");
        Plan defined = Plan.of(pipeline.find());
        ServiceSpec service = defined.service(serviceName);
        Plan plan = rows == null ? defined.describing(service) : defined;
        topics.forEach(topic -> plan.topicSource(topic.name()));
        List<FileEvents.Input> files = filesOf(plan);
        try (DeploymentOptions opened = where;
                TableFile table = new TableFile(out, rawText);
                Labels labelled = labels != null
                        ? new LabelFile(
                                labels,
                                format.toOptions(),
                                plan.source(requireNonNull(service.source())),
                                ProgressBar::new)
                        : labelsAsOf == null ? null : new KnownLabels(labelsAsOf.toEpochMilli());
                Inspection existing = fromScores || (opened.isGiven() && !opened.isNameless())
                        ? opened.inspect(Assignment.namesByValue(topics), null)
                        : null) {
            RejectFile rejects = new RejectFile(out);
            if (labelled instanceof KnownLabels known) {
                require(
                        existing != null,
                        "--labels-as-of needs the deployment that has the labels: give --data-dir, or --bootstrap-servers and --name");
                known.read(
                        requireNonNull(existing).deployment(),
                        TrainingSet.scorerOf(plan, service, "--labels-as-of"),
                        ProgressBar::new,
                        TrainingSetCommand::warn);
            }
            if (fromScores) {
                format.report();
                takeLogged(plan, service, requireNonNull(existing), table, labelled);
            } else {
                try (Replay replay = new Replay(
                        plan,
                        existing == null ? new Erasures() : existing.state().erasures(),
                        rejects,
                        ProgressBar::new)) {
                    new FileEvents(replay, format.toOptions()).read(files);
                    compute(plan, service, replay, existing, rejects, table, labelled);
                }
            }
            table.finish();
            report(table, labelled);
            return rejects.report(maxRefused, table.rows()) ? 1 : 0;
        }
    }

    private List<FileEvents.Input> filesOf(Plan plan) {
        List<FileEvents.Input> files = inputs.filesOf(plan, command);
        require(
                Stream.concat(
                                files.stream().map(FileEvents.Input::file),
                                Stream.of(rows, labels).filter(Objects::nonNull))
                        .noneMatch(file -> out.toAbsolutePath()
                                .normalize()
                                .startsWith(file.toAbsolutePath().normalize())),
                "--out is one of the files to be read, or in one of the folders");
        return files;
    }

    private void compute(
            Plan plan,
            ServiceSpec service,
            Replay replay,
            @Nullable Inspection existing,
            RejectFile rejects,
            TableFile table,
            @Nullable Labels labelled) {
        if (rows != null) {
            KeyedRows keyed = new KeyedRows(plan, service, timeColumn, "--time-column");
            readTopics(plan, replay, keyed.selection().sourcesRead(), existing);
            rejects.countSources(plan, replay);
            new KeyedRowFile(keyed, rows, table).write(replay, format.toOptions(), rejects, ProgressBar::new);
            format.report();
            return;
        }
        format.report();
        Trigger trigger = plan.triggerFor(service);
        readTopics(plan, replay, trigger.awaitedSources().stream(), existing);
        rejects.countSources(plan, replay);
        TrainingSet set = new TrainingSet(service, trigger.source().declared(), table, labelled);
        set.write(replay, trigger, any -> true);
        reportErased(set);
    }

    private static void reportErased(TrainingSet set) {
        if (set.erased() > 0) {
            System.err.println(set.erased() + " events are left out, since one of their keys has been erased.");
        }
    }

    private void readTopics(Plan plan, Replay replay, Stream<SourcePlan> read, @Nullable Inspection existing) {
        List<SourcePlan> needed =
                read.flatMap(SourcePlan::topicSources).distinct().toList();
        if (where.isGiven()) {
            TopicEvents events = new TopicEvents(
                    replay,
                    new WireFormats(plan, registry.toSettings()),
                    existing != null ? existing.deployment() : where.find(Assignment.namesByValue(topics)),
                    existing);
            needed.forEach(events::read);
            events.warn(TrainingSetCommand::warn);
        }
        replay.warnOfEmpty(needed, TrainingSetCommand::warn);
    }

    private void takeLogged(
            Plan plan, ServiceSpec service, Inspection existing, TableFile table, @Nullable Labels labelled) {
        ScorerPlan scorer = TrainingSet.scorerOf(plan, service, "--from-scores");
        TrainingSet set = new TrainingSet(service, scorer.source().declared(), table, labelled);
        set.writeLogged(
                plan, scorer, existing, new EventSorter(), any -> true, ProgressBar::new, TrainingSetCommand::warn);
        reportErased(set);
    }

    private static void warn(String warning) {
        System.err.println("Warning: " + warning);
    }

    private void report(TableFile table, @Nullable Labels labelled) {
        System.out.println("Wrote " + table.rows() + (table.rows() == 1 ? " row to " : " rows to ") + out + ".");
        if (labelled != null && labelled.unlabelled() > 0) {
            System.err.println(labelled.unlabelled() + " of them have no label.");
        }
        if (table.guardedTexts() > 0) {
            System.err.println(
                    "Warning: " + table.guardedTexts()
                            + " texts that a spreadsheet would run have an apostrophe before them, unlike in serving. Parquet and --raw-text keep them as they are.");
        }
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), message);
        }
    }
}
