package dev.freshet.planner;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.Signature;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A version's first pipeline in words, as the first release stored it in place of a {@link Manifest}. Its instances may still read
 * the control topic, so each version is founded with one. Each map goes from a subject to its description.
 *
 * @param definitions as the user wrote them
 * @param shape all that cannot change without a rebuild
 * @param reads all that running instances must agree on
 * @param kept by timeline
 */
public record FormatOneManifest(
        int revision,
        Map<String, String> definitions,
        Map<String, String> shape,
        Map<String, String> reads,
        Map<String, Kept> kept) {
    /**
     * What one kind of timeline holds.
     *
     * @param aggregates every one that it has had, in the order of their partials
     * @param reach how far back it has rows, in milliseconds
     */
    public record Kept(List<String> aggregates, long reach) {}

    public static FormatOneManifest of(Plan plan) {
        FormatOneManifest all = new FormatOneManifest(
                plan.stamp(), new TreeMap<>(), StoredIds.shapesOf(plan), StoredIds.readsOf(plan), new TreeMap<>());
        plan.timelines().forEach(timeline -> all.kept.put(timeline.name(), timeline.kept()));
        plan.sources().stream()
                .filter(source -> source.declared() == source)
                .forEach(source -> all.definitions.put("source " + source.name(), describe(source)));
        plan.features().forEach(feature -> all.definitions.put("feature " + feature.name(), describe(feature)));
        plan.services()
                .forEach(service -> all.definitions.put(
                        "service " + service.name(),
                        namesOf(service.features()) + (service.source() == null ? "" : " of " + service.source())));
        plan.scorers().forEach(scorer -> all.definitions.put("scorer " + scorer.name(), describe(scorer)));
        plan.indexes()
                .forEach(index -> all.definitions.put(
                        "index " + index.name(), index.spec().describe()));
        plan.publications()
                .forEach(publication -> all.definitions.put(
                        "publication " + publication.name(),
                        publication.when().name().toLowerCase(Locale.ROOT).replace('_', ' ') + ": "
                                + Objects.requireNonNullElse(publication.service(), namesOf(publication.features()))));
        Stream.concat(
                        plan.scorers().stream().map(ScorerPlan::name),
                        plan.publications().stream().map(PublicationSpec::name))
                .filter(plan::isConnected)
                .forEach(name -> all.definitions.put("output of " + name, "for Kafka Connect"));
        return all;
    }

    /** A short form of all its definitions. */
    public String fingerprint() {
        return Manifest.fingerprintOf(definitions);
    }

    /** This, with the stamp that makes lookups in flight start again. */
    FormatOneManifest revised() {
        return new FormatOneManifest(revision + 1, definitions, shape, reads, kept);
    }

    static String describe(SourcePlan source) {
        return StoredIds.shapeOf(source) + "; grace " + Signature.duration(source.grace()) + ", history "
                + Signature.duration(source.retention().history());
    }

    static String describe(FeatureSpec feature) {
        return Signature.typeOf(feature.expression()) + " = " + Signature.of(feature.expression());
    }

    private static String describe(ScorerPlan scorer) {
        ScorerSpec spec = scorer.spec();
        return Stream.of(
                        Stream.of("service " + spec.service() + " with the inputs " + StoredIds.inputsOf(scorer)),
                        Signature.of(spec.score()),
                        spec.thresholds().stream()
                                .map(step ->
                                        step.decision() + (Double.isFinite(step.from()) ? " from " + step.from() : "")),
                        spec.rules().stream()
                                .map(rule -> (rule.overrules() ? "always " : "at least ") + rule.decision() + " for '"
                                        + rule.reason() + "' if "
                                        + Signature.of(rule.condition())),
                        spec.alsoRead().stream().map(feature -> "also reads " + feature.name()),
                        Stream.ofNullable(spec.fallback()).map("fallback "::concat),
                        Stream.ofNullable(spec.longestWait()).map(wait -> "waits at most " + Signature.duration(wait)),
                        Stream.of("accepts missing").filter(any -> spec.acceptsMissing()),
                        Stream.of("requires a check").filter(any -> spec.requiresCheck()))
                .flatMap(parts -> parts)
                .collect(Collectors.joining("; "));
    }

    private static String namesOf(List<FeatureSpec> features) {
        return features.stream().map(FeatureSpec::name).collect(Collectors.joining(", "));
    }
}
