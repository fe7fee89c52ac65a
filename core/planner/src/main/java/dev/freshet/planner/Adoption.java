package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The first revision of a version that has none. The first release stored only words about its pipeline, so the definitions must
 * come from the pipeline that this build is started with: all of them if it fits the state, or else those that were there before.
 *
 * @param first the version's record of what is kept, brought up to date
 */
public record Adoption(FormatOneManifest first, Manifest manifest) {
    /** That of a plan without a deployment, unless it changes the stored pipeline by more than additions. */
    public static Optional<Adoption> of(FormatOneManifest stored, Plan defined) {
        return Optional.of(defined)
                .filter(plan -> fits(stored, plan))
                .or(() -> earlier(stored, defined.spec()).filter(plan -> fits(stored, plan)))
                .map(plan -> adopt(stored, plan));
    }

    private static boolean fits(FormatOneManifest stored, Plan plan) {
        return Difference.between(stored, plan).rebuild().isEmpty();
    }

    private static Adoption adopt(FormatOneManifest stored, Plan plan) {
        FormatOneManifest kept = Difference.between(stored, plan).restart().isEmpty() ? stored : stored.revised();
        Fit fit = Fit.of(new Lineage(kept, List.of(), 1, Map.of()), plan);
        return new Adoption(FormatOneManifest.of(fit.plan()), requireNonNull(fit.added()));
    }

    private static Optional<Plan> earlier(FormatOneManifest stored, PipelineSpec spec) {
        Map<String, String> was = stored.definitions();
        Map<String, FeatureSpec> features = spec.features().stream()
                .filter(feature -> FormatOneManifest.describe(feature).equals(was.get("feature " + feature.name())))
                .collect(Collectors.toMap(FeatureSpec::name, feature -> feature));
        List<SourceSpec> sources = spec.sources().stream()
                .filter(source -> was.containsKey("source " + source.name()))
                .toList();
        PipelineSpec narrowed = new PipelineSpec(
                spec.entities(),
                sources,
                spec.features().stream()
                        .filter(feature -> features.containsKey(feature.name()))
                        .toList(),
                spec.services().stream()
                        .filter(service -> was.containsKey("service " + service.name()))
                        .map(service -> new ServiceSpec(
                                service.name(),
                                service.source(),
                                service.joins(),
                                listed(requireNonNull(was.get("service " + service.name())), features)))
                        .toList(),
                spec.scorers().stream()
                        .filter(scorer -> was.containsKey("scorer " + scorer.name()))
                        .map(scorer -> withEarlierRules(scorer, requireNonNull(was.get("scorer " + scorer.name()))))
                        .toList(),
                spec.publications().stream()
                        .filter(publication -> was.containsKey("publication " + publication.name()))
                        .map(publication -> new PublicationSpec(
                                publication.name(),
                                publication.when(),
                                publication.service(),
                                publication.service() != null
                                        ? List.of()
                                        : listed(
                                                requireNonNull(was.get("publication " + publication.name()))
                                                        .replaceFirst(".*: ", ""),
                                                features)))
                        .toList(),
                spec.origins().entrySet().stream()
                        .filter(origin -> was.containsKey("source " + origin.getKey()))
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)),
                spec.feeds(),
                spec.protobufs(),
                spec.connected(),
                spec.descriptions(),
                List.of());
        try {
            List<SourceSpec> narrower = sources.stream()
                    .map(source -> withEarlierColumns(source, requireNonNull(was.get("source " + source.name()))))
                    .toList();
            return Optional.of(Plan.of(
                    PipelineJson.read(PipelineJson.write(narrowed), narrower, source -> source, new UserCode(spec))));
        } catch (RuntimeException incomplete) {
            // What is left does not make a pipeline, so something has changed or gone.
            return Optional.empty();
        }
    }

    /** The features in words such as {@code a, b of payments}. */
    private static List<FeatureSpec> listed(String words, Map<String, FeatureSpec> features) {
        return Stream.of(words.replaceFirst(" of .*", "").split(", ", -1))
                .flatMap(name -> Stream.ofNullable(features.get(name)))
                .toList();
    }

    private static ScorerSpec withEarlierRules(ScorerSpec scorer, String words) {
        return new ScorerSpec(
                scorer.name(),
                scorer.service(),
                scorer.model(),
                scorer.score(),
                scorer.acceptsMissing(),
                scorer.requiresCheck(),
                scorer.thresholds(),
                scorer.fallback(),
                scorer.longestWait(),
                scorer.rules().stream()
                        .filter(rule -> words.contains(" if " + Signature.of(rule.condition())))
                        .toList(),
                List.of());
    }

    private static SourceSpec withEarlierColumns(SourceSpec source, String words) {
        List<String> earlier =
                List.of(words.substring(1, words.indexOf("], timed by ")).split(", ", -1));
        return source.withColumns(source.columns().stream()
                .filter(column -> earlier.contains(Signature.of(column)))
                .sorted(Comparator.comparingInt(column -> earlier.indexOf(Signature.of(column))))
                .toList());
    }
}
