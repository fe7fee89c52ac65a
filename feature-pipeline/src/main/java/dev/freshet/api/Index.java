package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.IndexSpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Names;
import dev.freshet.store.value.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys of a table whose latest embeddings are nearest to a vector, by cosine unless it is told otherwise. Unlike every other
 * read, a search is approximate, and is only of the present.
 */
public final class Index {
    private static final Set<ValueType> FILTER_TYPES = Set.of(ValueType.STRING, ValueType.INT64, ValueType.BOOLEAN);

    private final String name;
    private final FeatureSpec embedding;
    private final List<FeatureSpec> filters = new ArrayList<>();
    private final List<IndexSpec.Retrieval> retrievals = new ArrayList<>();
    private IndexSpec.Metric metric = IndexSpec.Metric.COSINE;

    Index(String name, Feature embedding) {
        this.name = name;
        if (embedding.expression.type() != ValueType.VECTOR || tableOf(embedding.expression) == null) {
            throw new DefinitionException(
                    subject(), "it needs an embedding as a table gives it, such as latest().get(Item::embedding)");
        }
        this.embedding =
                Definitions.specsOf(subject(), new Features[] {embedding}).get(0);
    }

    /** Searches for the greatest dot product. */
    public Index byDotProduct() {
        return by(IndexSpec.Metric.DOT_PRODUCT);
    }

    /** Searches for the least Euclidean distance, which is then a neighbour's score. */
    public Index byDistance() {
        return by(IndexSpec.Metric.DISTANCE);
    }

    private Index by(IndexSpec.Metric chosen) {
        if (metric != IndexSpec.Metric.COSINE && metric != chosen) {
            throw new DefinitionException(subject(), "it can be byDotProduct() or byDistance(), but not both");
        }
        metric = chosen;
        return this;
    }

    /** Lets a search choose rows by the values of other columns of the same table: texts, whole numbers or booleans. */
    public Index filteredBy(Features... columns) {
        for (FeatureSpec column : Definitions.specsOf(subject(), columns)) {
            String filter = "its filter '" + column.name() + "' ";
            if (!Objects.equals(tableOf(column.expression()), tableOf(embedding.expression()))) {
                throw new DefinitionException(
                        subject(), filter + "must be a column of the same table as its embedding, without a default");
            } else if (!FILTER_TYPES.contains(column.expression().type())) {
                throw new DefinitionException(subject(), filter + "must be a text, a whole number or a boolean");
            } else if (filters.stream()
                    .anyMatch(other -> Names.fold(other.name()).equals(Names.fold(column.name())))) {
                throw new DefinitionException(subject(), filter + "is given twice");
            }
            filters.add(column);
        }
        return this;
    }

    void retrieveFor(String subject, String ranker, Feature query, int count) {
        int width = embedding.expression().width();
        if (query.expression.type() != ValueType.VECTOR || query.expression.width() != width) {
            throw new DefinitionException(
                    subject,
                    "its candidates must be near an embedding of " + width + " numbers, as " + subject() + " has");
        } else if (count < 1 || count > IndexSpec.MOST_NEIGHBOURS) {
            throw new DefinitionException(
                    subject, "it can take from 1 to " + IndexSpec.MOST_NEIGHBOURS + " candidates, but not " + count);
        }
        retrievals.add(new IndexSpec.Retrieval(
                ranker, Definitions.specsOf(subject, new Features[] {query}).get(0), count));
    }

    /** What tells the table of a plain column from others, or null for any other expression. */
    private static @Nullable List<Object> tableOf(Expression column) {
        return column instanceof Expression.Stored stored
                        && stored.keys().isEmpty()
                        && stored.measure() instanceof Measure.Latest latest
                        && latest.input() instanceof Expression.Field
                ? List.of(stored.scope(), latest.timeToLive(), latest.replicated())
                : null;
    }

    private String subject() {
        return "index '" + name + "'";
    }

    IndexSpec toSpec() {
        return new IndexSpec(name, embedding, metric, List.copyOf(filters), List.copyOf(retrievals));
    }
}
