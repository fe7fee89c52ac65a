package dev.freshet.cli;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Signature;
import dev.freshet.engine.backfill.Definer;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.control.Version;
import dev.freshet.kafka.control.History;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Adoption;
import dev.freshet.planner.Difference;
import dev.freshet.planner.Fit;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Lineage;
import dev.freshet.planner.Manifest;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.planner.TimelinePlan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What deploying a pipeline to a version would do, in words. */
record Forecast(Inspection existing, Plan defined) {
    /** Its lines: what changes in the definitions, and then what follows from that. */
    List<String> lines() {
        Version version = existing.version();
        Standing standing =
                requireNonNull(existing.state().assignmentOf(version.id())).standing();
        Map<String, String> before = standing.manifests().isEmpty()
                ? version.manifest().definitions()
                : standing.manifests().get(standing.target()).definitions();
        FormatOneManifest wanted = FormatOneManifest.of(defined);
        List<Difference.Change> changes = Difference.changes(before, wanted.definitions());
        List<String> lines = new ArrayList<>(List.of(
                "Version " + version.name() + " of '" + existing.deployment().name() + "' has the fingerprint "
                        + Manifest.fingerprintOf(before) + ", and this pipeline " + wanted.fingerprint() + "."));
        changes.forEach(change -> lines.addAll(describe(change)));
        Lineage lineage = Optional.ofNullable(
                        existing.state().versions().revisionsOf(version.id()).lineage())
                .or(() -> Adoption.of(version.manifest(), defined)
                        .map(adopted -> new Lineage(adopted.first(), List.of(adopted.manifest()), 1, Map.of())))
                .orElse(null);
        List<String> misfits = lineage == null
                ? Difference.between(version.manifest(), defined).rebuild()
                : Fit.misfits(lineage, defined);
        if (lineage != null && misfits.isEmpty()) {
            Fit fit = Fit.of(lineage, defined);
            misfits = Definer.gapsOf(fit, lineage, standing, existing.isRunning(version));
            List<String> work = workOf(fit, lineage, standing);
            if (misfits.isEmpty()) {
                lines.addAll(work);
                lines.add(
                        changes.isEmpty() && work.isEmpty()
                                ? "Nothing changes."
                                : "It needs no rebuild. Restart the instances with it, one by one.");
                return lines;
            }
        }
        lines.add("It needs a rebuild, since it");
        misfits.forEach(misfit -> lines.add("  " + misfit));
        lines.add("That decodes every record afresh, so a column that old events lack must be @Nullable.");
        lines.add(
                "Serve it with another --pipeline-version, and --cut-over to have that take over once it has caught up.");
        return lines;
    }

    private static List<String> describe(Difference.Change change) {
        return change.after() == null
                ? List.of("- " + change.subject())
                : change.before() == null
                        ? List.of("+ " + change.subject() + ": " + change.after())
                        : List.of("~ " + change.subject() + ": " + change.after(), "    was: " + change.before());
    }

    private List<String> workOf(Fit fit, Lineage lineage, Standing standing) {
        Plan plan = fit.plan();
        Manifest own = fit.added() != null ? fit.added() : lineage.manifests().get(plan.revision());
        Predicate<TimelinePlan> isNew =
                timeline -> timeline.revision() > 0 && !standing.isBackfilled(timeline.revision());
        List<TimelinePlan> used = plan.timelines().stream()
                .filter(timeline -> own.uses().contains(timeline.piece()))
                .toList();
        List<TimelinePlan> built = used.stream().filter(isNew).toList();
        List<String> lines = new ArrayList<>();
        if (!built.isEmpty()) {
            lines.add("It reuses " + (used.size() - built.size()) + " of its " + used.size()
                    + " timelines, and backfills:");
            built.forEach(timeline -> lines.add("  " + timeline.name()
                    + (timeline.reach() == 0 ? "" : ", back " + Signature.duration(timeline.reach()))));
            built.stream()
                    .flatMap(timeline -> timeline.source().topicSources())
                    .map(SourcePlan::name)
                    .distinct()
                    .forEach(source -> lines.addAll(historyOf(source, plan, built)));
        } else if (fit.added() != null || plan.revision() != standing.target()) {
            lines.add("It reuses all its state, and backfills nothing.");
        }
        List<String> unused = plan.timelines().stream()
                .filter(timeline -> !used.contains(timeline)
                        && !plan.lost().contains(timeline.piece())
                        && lineage.manifests().get(standing.target()).uses().contains(timeline.piece()))
                .map(TimelinePlan::name)
                .toList();
        if (!unused.isEmpty()) {
            lines.add("Timelines that it does not use are removed after "
                    + Signature.duration(
                            existing.deployment().timing().engine().unusedHold().toMillis()) + ": "
                    + String.join("; ", unused) + ".");
        }
        if (!plan.lost().isEmpty()) {
            lines.add("It lacks the code for some state, which goes at once: " + String.join("; ", plan.lost()) + ".");
        }
        plan.scorers().stream()
                .filter(scorer -> existing.state().models().lacksModel(scorer.name(), StoredIds.inputsOf(scorer)))
                .forEach(scorer -> lines.add("Scorer '" + scorer.name()
                        + "' has other features, or another class, output or scale, than its models were chosen for, so it needs a model with --model or 'freshet model deploy'."
                        + (standing.manifests().isEmpty()
                                        || standing.inForce(plan).candidatesOf(scorer.name()).stream()
                                                .allMatch(other ->
                                                        other.modelsKey().equals(scorer.modelsKey()))
                                ? ""
                                : " Until then it goes on as it is.")));
        return lines;
    }

    private List<String> historyOf(String source, Plan plan, List<TimelinePlan> built) {
        Deployment deployment = existing.deployment();
        Stream<String> users = Stream.concat(
                existing.version().topics().values().stream()
                        .filter(topic -> topic.sources().contains(source))
                        .map(ControlRecord.Subscribed::topic),
                deployment.userTopics().entrySet().stream()
                        .filter(topic -> topic.getValue().contains(source))
                        .map(Map.Entry::getKey));
        List<History> histories = Stream.concat(Stream.of(deployment.inbox(plan.liveSource(source))), users.distinct())
                .map(existing::historyOf)
                .filter(history -> history.records() > 0 || history.lostBefore() != null)
                .toList();
        List<String> lines = new ArrayList<>(List.of(
                histories.isEmpty()
                        ? "Source '" + source + "' has no events so far."
                        : "For '" + source + "' it reads "
                                + histories.stream()
                                        .map(history -> String.format(
                                                Locale.ROOT,
                                                "about %,d records of %s%s",
                                                history.records(),
                                                history.topic(),
                                                existing.state().versions().isArchived(history.topic())
                                                        ? " and its archive"
                                                        : ""))
                                        .collect(Collectors.joining(", "))
                                + "."));
        for (History history : histories) {
            List<String> lacking = history.lostBefore() == null
                    ? List.of()
                    : lacking(
                            plan,
                            built,
                            source,
                            Duration.between(history.lostBefore(), Instant.now())
                                    .toMillis());
            if (!lacking.isEmpty()) {
                lines.add(history.topic() + " has lost records from before " + history.lostBefore()
                        + ", so these will lack history: " + String.join(", ", lacking) + ".");
            }
        }
        return lines;
    }

    /** The features that read a new timeline of a source further back than some milliseconds. */
    private static List<String> lacking(Plan plan, List<TimelinePlan> built, String source, long kept) {
        return plan.features().stream()
                .filter(feature -> plan.select(List.of(feature)).lookups().stream()
                        .flatMap(lookup -> lookup.reads().stream())
                        .filter(read -> built.contains(read.timeline())
                                && read.timeline()
                                        .source()
                                        .topicSources()
                                        .anyMatch(root -> root.name().equals(source)))
                        .anyMatch(read -> read.timeline().isUnbounded()
                                || read.query().windows().isEmpty()
                                || read.query().windows().stream()
                                        .anyMatch(window -> window.windowSpec().reach() > kept)))
                .map(FeatureSpec::name)
                .toList();
    }
}
