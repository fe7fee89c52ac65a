package dev.freshet.definition;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An index of a table's embeddings, for searches of their nearest neighbours.
 *
 * @param filters other columns of that table, by which a search may choose rows
 */
public record IndexSpec(
        String name, FeatureSpec embedding, Metric metric, List<FeatureSpec> filters, List<Retrieval> retrievals) {
    /** What makes two embeddings near. */
    public enum Metric {
        COSINE,
        DOT_PRODUCT,
        DISTANCE
    }

    /**
     * A ranker that takes its candidates from the index.
     *
     * @param query the embedding whose neighbours they are
     */
    public record Retrieval(String ranker, FeatureSpec query, int count) {}

    /** The most neighbours that one search gives, which is also the most that a ranker takes. */
    public static final int MOST_NEIGHBOURS = 1000;

    /** The embedding, and then the filters. */
    public List<FeatureSpec> columns() {
        return Stream.concat(Stream.of(embedding), filters.stream()).toList();
    }

    /** All that is read for it. */
    public Stream<FeatureSpec> features() {
        return Stream.concat(columns().stream(), retrievals.stream().map(Retrieval::query));
    }

    /** In words, which are part of a pipeline's fingerprint. */
    public String describe() {
        return Stream.of(
                        Stream.of(Signature.of(embedding.expression()) + " by "
                                + Signature.lowerCase(metric).replace('_', ' ')),
                        filters.stream()
                                .map(filter -> "filter " + filter.name() + " = " + Signature.of(filter.expression())),
                        retrievals.stream()
                                .map(retrieval -> retrieval.count() + " candidates for " + retrieval.ranker() + " near "
                                        + retrieval.query().name()))
                .flatMap(parts -> parts)
                .collect(Collectors.joining("; "));
    }
}
