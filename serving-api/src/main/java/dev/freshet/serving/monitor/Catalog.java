package dev.freshet.serving.monitor;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import dev.freshet.offline.training.OutputColumn;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a pipeline defines, for the console and for notebooks.
 *
 * @param events by source, the fields of its events
 */
public record Catalog(
        List<String> sources,
        List<Column> entities,
        List<OfFeature> features,
        List<OfService> services,
        List<OfScorer> scorers,
        Map<String, List<Column>> events) {
    /** A key, or a field of an event. */
    public record Column(String name, String type, boolean required) {
        static Column of(ColumnSpec column) {
            return new Column(column.label(), Signature.typeOf(column), column.required());
        }
    }

    /**
     * A feature, with its sources and all that uses it.
     *
     * @param isField whether it is the event's field of the same name
     * @param derived the features that are made from it
     * @param scorers those whose model is given it, or a feature that is made from it
     * @param ruled the scorers whose rules use it
     */
    public record OfFeature(
            String name,
            String type,
            String meaning,
            String description,
            boolean isField,
            List<String> sources,
            List<String> services,
            List<String> derived,
            List<String> publications,
            List<String> scorers,
            List<String> ruled) {}

    /** A service and its features. */
    public record OfService(String name, List<String> features) {}

    /**
     * A scorer.
     *
     * @param positiveClass the class whose probability is its score, if it names one
     * @param entities those that its decisions name
     * @param event the fields of a Score call; none for one that only ranks
     */
    public record OfScorer(
            String name,
            String service,
            @Nullable String positiveClass,
            List<Threshold> thresholds,
            List<Rule> rules,
            @Nullable String source,
            List<String> entities,
            List<Column> event) {}

    /** The decision from a score on. The first is for every score below the second. */
    public record Threshold(@Nullable Double from, String decision) {}

    /** A rule, with its condition in words. */
    public record Rule(String reason, String condition, String decision, boolean overrules) {}

    static Catalog of(Plan plan) {
        PlainWords words = new PlainWords(plan);
        return new Catalog(
                plan.topicSources().stream()
                        .filter(plan::defines)
                        .map(SourcePlan::name)
                        .toList(),
                plan.entities().stream().map(Column::of).toList(),
                plan.features().stream()
                        .map(feature -> describe(plan, words, feature))
                        .toList(),
                plan.services().stream()
                        .map(service -> new OfService(service.name(), namesOf(service)))
                        .toList(),
                plan.scorers().stream().map(scorer -> describe(words, scorer)).toList(),
                plan.topicSources().stream()
                        .filter(plan::defines)
                        .collect(Collectors.toMap(
                                SourcePlan::name,
                                source -> source.spec().columns().stream()
                                        .map(Column::of)
                                        .toList())));
    }

    private static OfFeature describe(Plan plan, PlainWords words, FeatureSpec feature) {
        List<String> services = plan.services().stream()
                .filter(service -> namesOf(service).contains(feature.name()))
                .map(ServiceSpec::name)
                .toList();
        Selection selection = plan.select(List.of(feature));
        return new OfFeature(
                feature.name(),
                Signature.typeOf(feature.expression()),
                words.of(feature.expression()),
                plan.descriptionOf(feature),
                OutputColumn.of(feature).echo(),
                Stream.concat(
                                selection.sourcesRead(),
                                selection.fields().stream().map(field -> plan.source(field.source())))
                        .flatMap(SourcePlan::topicSources)
                        .map(SourcePlan::name)
                        .distinct()
                        .toList(),
                services,
                plan.features().stream()
                        .filter(other -> !other.expression().equals(feature.expression())
                                && uses(other.expression(), feature.expression()))
                        .map(FeatureSpec::name)
                        .toList(),
                plan.publications().stream()
                        .filter(publication -> publication.service() == null
                                ? publication.features().contains(feature)
                                : services.contains(publication.service()))
                        .map(PublicationSpec::name)
                        .toList(),
                plan.scorers().stream()
                        .filter(scorer -> scorer.inputs().stream()
                                .anyMatch(input -> uses(input.expression(), feature.expression())))
                        .map(ScorerPlan::name)
                        .toList(),
                plan.scorers().stream()
                        .filter(scorer -> Stream.concat(
                                        scorer.spec().rules().stream().map(ScorerSpec.Rule::condition),
                                        scorer.spec().alsoRead().stream().map(FeatureSpec::expression))
                                .anyMatch(read -> uses(read, feature.expression())))
                        .map(ScorerPlan::name)
                        .toList());
    }

    private static boolean uses(Expression whole, Expression part) {
        // A feature that is read for another key is still that feature.
        Expression unkeyed = whole.withLeaves(leaf -> leaf instanceof Expression.Stored stored
                ? new Expression.Stored(stored.scope(), stored.measure())
                : leaf);
        Stream<Expression> inner = whole instanceof Expression.Stored stored
                ? Stream.concat(
                        stored.keys().values().stream(),
                        stored.perEvent().filter(any -> !(part instanceof Expression.Field)))
                : whole.operands().stream();
        return whole.equals(part) || unkeyed.equals(part) || inner.anyMatch(operand -> uses(operand, part));
    }

    private static OfScorer describe(PlainWords words, ScorerPlan scorer) {
        ScorerSpec spec = scorer.spec();
        return new OfScorer(
                scorer.name(),
                spec.service(),
                spec.score().positiveClass(),
                spec.thresholds().stream()
                        .map(step -> new Threshold(Double.isFinite(step.from()) ? step.from() : null, step.decision()))
                        .toList(),
                spec.rules().stream()
                        .map(rule ->
                                new Rule(rule.reason(), words.of(rule.condition()), rule.decision(), rule.overrules()))
                        .toList(),
                scorer.hasEvents() ? scorer.source().declared().name() : null,
                scorer.keys().entities(),
                scorer.hasEvents()
                        ? scorer.source().declared().spec().columns().stream()
                                .map(Column::of)
                                .toList()
                        : List.of());
    }

    private static List<String> namesOf(ServiceSpec service) {
        return service.features().stream().map(FeatureSpec::name).toList();
    }
}
