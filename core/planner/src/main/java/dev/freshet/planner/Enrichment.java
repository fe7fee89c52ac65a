package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.api.DefinitionException;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.KeySpec;
import dev.freshet.definition.Names;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.Scope;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out what must be looked up for an event before it can be keyed, filtered or aggregated.
 *
 * <p>Such values become more columns of the event, in levels: a value of level 1 needs only the event's own columns and
 * timelines of those, and one of level 2 needs one of level 1. Each level is a source of its own, so a join is always a
 * lookup at the key's owner, and no two topics need be partitioned alike.
 */
final class Enrichment {
    private static final int DEEPEST = 16;

    private final Map<String, SourceSpec> sources = new HashMap<>();
    private final List<ColumnSpec> entities;
    private final Map<String, Origin> origins;
    private final List<Expression.Stored> stored;
    private final Map<String, NavigableSet<Expression.Stored>> lookedUp = new HashMap<>();
    private final Map<Expression.Stored, Integer> levels = new HashMap<>();
    private int depth;

    /** Starts from some features, and finds every value that they need kept. */
    Enrichment(PipelineSpec pipeline, Stream<Expression> features) {
        pipeline.sources().forEach(source -> sources.put(source.name(), source));
        entities = pipeline.entities();
        origins = pipeline.origins();
        stored = features.flatMap(Enrichment::closure).distinct().toList();
        stored.forEach(
                value -> value.perEvent().forEach(part -> require(value.scope().source(), part)));
    }

    /** Every value that is read from a timeline. */
    List<Expression.Stored> stored() {
        return stored;
    }

    /**
     * Makes columns of all that an expression looks up for a source's events. Call it before any {@link #toColumns}.
     */
    void require(String source, Expression expression) {
        for (Expression.Stored value :
                Expression.stored(bind(source, expression).deepLeaves()).toList()) {
            lookedUp.computeIfAbsent(
                            source,
                            name -> new TreeSet<>(Comparator.comparingInt((Expression.Stored one) -> levelOf(one))
                                    .thenComparing(StoredIds.COLUMN_ORDER)))
                    .add(value);
        }
    }

    /** The values that are added to a source's events, in the order of their columns. */
    List<Expression.Stored> columnsOf(String source) {
        return List.copyOf(lookedUp.getOrDefault(source, Collections.emptyNavigableSet()));
    }

    /** An expression on the columns of a source's events, the added ones included. */
    Expression toColumns(String source, Expression expression) {
        return bind(source, expression)
                .withLeaves(leaf -> leaf instanceof Expression.Stored value
                        ? new Expression.Field(
                                source,
                                specOf(source).columns().size()
                                        + Objects.checkIndex(columnsOf(source).indexOf(value), Integer.MAX_VALUE),
                                StoredIds.lookedUpColumnName(value),
                                value.type(),
                                value.width())
                        : leaf);
    }

    /** The level of a source's events that has the columns for some expressions. */
    int levelFor(String source, Stream<Expression> expressions) {
        return Expression.stored(expressions.flatMap(
                        expression -> bind(source, expression).leaves()))
                .mapToInt(this::levelOf)
                .max()
                .orElse(0);
    }

    /** The level of the events that a value's timeline takes. */
    int timelineLevel(Expression.Stored value) {
        return levelFor(value.scope().source(), value.perEvent());
    }

    /** The level at which a value whose keys are all given is added. */
    int levelOf(Expression.Stored bound) {
        Integer known = levels.get(bound);
        if (known == null) {
            known = 1
                    + deeper(
                            bound,
                            () -> Math.max(
                                    Math.max(
                                            timelineLevel(bound),
                                            upstreamLevel(bound.scope().source())),
                                    Expression.stored(bound.keys().values().stream()
                                                    .flatMap(Expression::leaves))
                                            .mapToInt(this::levelOf)
                                            .max()
                                            .orElse(0)));
            levels.put(bound, known);
        }
        return known;
    }

    /** The highest level of the events that a source is made from. What reads it must come after those. */
    private int upstreamLevel(String source) {
        Origin origin = origins.get(source);
        if (origin != null && !origin.parents().isEmpty()) {
            return origin.parents().stream().mapToInt(this::upstreamLevel).max().orElseThrow();
        }
        Stream<Scope> scopes = origin instanceof Origin.Joined join
                ? Stream.of(join.left().scope(), join.right().scope())
                : origin instanceof Origin.Changes changes ? Stream.of(changes.table()) : Stream.empty();
        return scopes.mapToInt(
                        scope -> Math.max(levelFor(scope.source(), scope.perEvent()), upstreamLevel(scope.source())))
                .max()
                .orElse(0);
    }

    private Expression bind(String source, Expression expression) {
        return bind(source, expression, Map.of(), "source '" + source + "'");
    }

    /** An expression in which every stored value has its keys, taken from an event of the source. */
    Expression bind(String source, Expression expression, Map<String, Expression> joins, String subject) {
        return expression.withLeaves(leaf -> {
            if (!(leaf instanceof Expression.Stored value)) {
                return leaf;
            }
            Map<String, Expression> keys = new TreeMap<>();
            for (KeySpec.Part part : value.scope().key().parts()) {
                Expression given = value.keys().get(part.entity());
                Expression key = given != null
                        ? given
                        : value.scope().source().equals(source)
                                ? part.value()
                                : joins.containsKey(part.entity())
                                        ? joins.get(part.entity())
                                        : keyIn(source, part.entity(), subject);
                keys.put(part.entity(), deeper(value, () -> bind(source, key, joins, subject)));
            }
            return new Expression.Stored(value.scope(), value.measure(), keys);
        });
    }

    /** What the source's own features are keyed by for an entity, or else its column of that name. */
    private Expression keyIn(String source, String entity, String subject) {
        List<Expression> candidates = stored.stream()
                .filter(value -> value.scope().source().equals(source))
                .flatMap(value -> value.scope().key().parts().stream())
                .filter(part -> part.entity().equals(entity))
                .map(KeySpec.Part::value)
                .distinct()
                .toList();
        if (candidates.isEmpty()) {
            SourceSpec spec = specOf(source);
            List<String> wanted = entities.stream()
                    .filter(key -> key.name().equals(entity))
                    .map(key -> Names.fold(entity) + " " + Signature.typeOf(key))
                    .toList();
            candidates = IntStream.range(0, spec.columns().size())
                    .filter(index ->
                            wanted.contains(Names.fold(spec.columns().get(index).name()) + " "
                                    + Signature.typeOf(spec.columns().get(index))))
                    .<Expression>mapToObj(spec::field)
                    .toList();
        }
        if (candidates.size() != 1) {
            throw new DefinitionException(
                    subject,
                    "it cannot tell which column of '" + source + "' holds the key '" + entity
                            + "'; name it with joining(...) or forKey(...)");
        }
        return candidates.get(0);
    }

    private <T> T deeper(Expression.Stored value, Supplier<T> step) {
        if (++depth > DEEPEST) {
            throw new DefinitionException(
                    "source '" + value.scope().source() + "'",
                    "the key of " + Signature.of(value.measure())
                            + " is looked up through itself; give it with forKey(...)");
        }
        T result = step.get();
        depth--;
        return result;
    }

    SourceSpec specOf(String source) {
        return requireNonNull(sources.get(source));
    }

    private static Stream<Expression.Stored> closure(Expression expression) {
        return Expression.stored(expression.deepLeaves())
                .flatMap(value ->
                        Stream.concat(Stream.of(value), value.perEvent().flatMap(Enrichment::closure)));
    }
}
