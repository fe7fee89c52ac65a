package dev.freshet.pipeline.plan;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.ScorerSpec;
import dev.freshet.store.value.Cells;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A scorer, and the lookups that each of its events needs. */
public final class ScorerPlan {
    private final int index;
    private final ScorerSpec spec;
    private final SourcePlan source;
    private final Selection selection;
    private final int[] fieldColumns;
    private final List<SourcePlan> awaited;

    ScorerPlan(int index, ScorerSpec spec, SourcePlan source, Selection selection, List<SourcePlan> sources) {
        this.index = index;
        this.spec = spec;
        this.source = source;
        this.selection = selection;
        fieldColumns =
                selection.fields().stream().mapToInt(Expression.Field::column).toArray();
        awaited = IntStream.concat(IntStream.of(source.index()), selection.sourcesRead())
                .distinct()
                .mapToObj(sources::get)
                .toList();
    }

    /** Its place in {@link Plan#scorers}. */
    public int index() {
        return index;
    }

    public String name() {
        return spec.name();
    }

    public ScorerSpec spec() {
        return spec;
    }

    public SourcePlan source() {
        return source;
    }

    public Selection selection() {
        return selection;
    }

    /** The sources that a lookup waits for: its own, and those that it reads. */
    public List<SourcePlan> awaited() {
        return awaited;
    }

    /** The fields of the event that are the selection's first inputs, encoded. */
    public byte[] fieldsOf(Cells event) {
        return event.select(fieldColumns);
    }

    /** All that waiting lookups and their answers depend on. */
    String describe() {
        return "scorer " + name() + " of " + source.name() + ": fields "
                + Arrays.stream(fieldColumns)
                        .mapToObj(column -> source.spec().columns().get(column).name())
                        .toList()
                + selection.lookups().stream()
                        .map(lookup -> "; " + lookup.describe(source.spec()))
                        .collect(Collectors.joining());
    }
}
