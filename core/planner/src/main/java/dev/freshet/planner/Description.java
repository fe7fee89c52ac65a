package dev.freshet.planner;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import dev.freshet.error.Messages;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan, for people. */
public final class Description {
    private Description() {}

    /** Its sources, features, services, and what is kept and looked up for them. */
    public static List<String> text(Plan plan) {
        List<String> lines = new ArrayList<>();
        section(
                lines,
                "Sources",
                plan.sources().stream().map(source -> source.name() + ": " + FormatOneManifest.describe(source)));
        section(
                lines,
                "Features",
                plan.features().stream().map(feature -> feature.name() + " " + FormatOneManifest.describe(feature)));
        section(
                lines,
                "Services",
                plan.services().stream()
                        .map(service ->
                                service.name() + (service.source() == null ? "" : " of " + service.source()) + ": "
                                        + service.features().stream()
                                                .map(feature -> keyed(feature, plan.rolesOf(service)))
                                                .collect(Collectors.joining(", "))));
        section(
                lines,
                "Scorers",
                plan.scorers().stream()
                        .map(scorer -> scorer.name() + (scorer.hasEvents() ? " scores" : " ranks") + " by the service "
                                + scorer.spec().service()
                                + scorer.spec().thresholds().stream()
                                        .map(step -> "; " + step.decision()
                                                + (Double.isFinite(step.from()) ? " from " + step.from() : ""))
                                        .collect(Collectors.joining())));
        section(
                lines,
                "Indexes",
                plan.indexes().stream()
                        .map(index -> index.name() + ": " + index.spec().describe()));
        section(
                lines,
                "Topology",
                Stream.of(
                                plan.topicSources().stream()
                                        .map(source -> "route " + source.name()
                                                + (plan.feeds().containsKey(source.name())
                                                        ? ", with its own Kafka Streams feed"
                                                        : "")),
                                plan.timelines().stream().map(timeline -> "keep " + describe(timeline)),
                                plan.triggers().stream()
                                        .map(trigger -> "emit " + trigger.name() + ", on events of "
                                                + names(trigger.triggeringSources().stream())
                                                + (trigger.selection().lookups().isEmpty()
                                                        ? ""
                                                        : ", reading "
                                                                + names(trigger.selection()
                                                                        .sourcesRead()))))
                        .flatMap(stage -> stage));
        return lines.subList(1, lines.size());
    }

    /** A Mermaid flowchart from its sources, through its timelines, to what is served and published. */
    public static List<String> mermaid(Plan plan) {
        List<String> lines = new ArrayList<>(List.of("flowchart LR"));
        for (SourcePlan source : plan.sources()) {
            lines.add("  s" + source.index() + "([" + label(source.name()) + "])");
            source.children().forEach(child -> lines.add("  s" + source.index() + " --> s" + child.index()));
        }
        for (TimelinePlan timeline : plan.timelines()) {
            lines.add("  s" + timeline.source().index() + " --> k" + timeline.index() + "[(" + label(timeline.name())
                    + ")]");
        }
        for (Trigger trigger : plan.triggers()) {
            String node = "t" + trigger.index();
            lines.add("  " + node + "[" + label(trigger.name()) + "]");
            trigger.triggeringSources().forEach(source -> lines.add("  s" + source.index() + " --> " + node));
            addReads(lines, trigger.selection(), node);
            Optional.ofNullable(trigger.target())
                    .ifPresent(target -> lines.add("  " + node + " --> s" + target.index()));
        }
        for (ServiceSpec service : plan.services()) {
            lines.add("  v_" + service.name() + "{{" + label("service " + service.name()) + "}}");
            addReads(lines, plan.select(service.features()), "v_" + service.name());
        }
        return lines;
    }

    private static String describe(TimelinePlan timeline) {
        return timeline.name() + ": "
                + (timeline.layout().keepsLatest()
                        ? timeline.inputs().stream().map(StoredIds::cellName).toList()
                        : timeline.aggregates()
                                + (timeline.reach() == 0 ? "" : " back " + Signature.duration(timeline.reach()))
                                + (timeline.layout().cap().rows() == 0
                                        ? ""
                                        : ", the newest "
                                                + timeline.layout().cap().rows()));
    }

    /** A feature's name, with what keys it in an event where that is not simply the column of the entity's name. */
    private static String keyed(FeatureSpec feature, Roles roles) {
        List<String> keys = roles.in(List.of(feature)).entrySet().stream()
                .flatMap(entity -> entity.getValue().stream()
                        .map(Signature::of)
                        .filter(role -> !role.equals(entity.getKey()))
                        .map(role -> entity.getKey() + "=" + role))
                .toList();
        return feature.name() + (keys.isEmpty() ? "" : " (by " + String.join(", ", keys) + ")");
    }

    private static void addReads(List<String> lines, Selection selection, String node) {
        selection.lookups().stream()
                .flatMap(lookup -> lookup.reads().stream())
                .map(read -> read.timeline().index())
                .distinct()
                .forEach(timeline -> lines.add("  k" + timeline + " -.-> " + node));
    }

    /** A user's constant may hold anything, so all but plain characters go as entities. */
    private static String label(String text) {
        return text.codePoints()
                .mapToObj(c -> c < 128 && (Character.isLetterOrDigit(c) || " _=+,.()'".indexOf(c) >= 0)
                        ? Character.toString(c)
                        : "#" + c + ";")
                .collect(Collectors.joining("", "\"", "\""));
    }

    private static String names(Stream<SourcePlan> sources) {
        return sources.map(SourcePlan::name).collect(Collectors.joining(" and "));
    }

    private static void section(List<String> lines, String title, Stream<String> entries) {
        List<String> indented =
                entries.map(entry -> "  " + Messages.printable(entry)).toList();
        if (!indented.isEmpty()) {
            lines.addAll(List.of("", title));
            lines.addAll(indented);
        }
    }
}
