package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.ValueType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A scorer, and the features that its model is given. A version has one for each list of features that the scorer has had. */
public final class ScorerPlan {
    private final int revision;
    private final @Nullable SourcePlan source;
    private Selection selection;
    private final int inputCount;
    private List<ColumnSpec> fields = List.of();
    private List<String> meanings;
    private final Map<ScorerPlan, int[]> covered = new LinkedHashMap<>();
    private @Nullable String objection;
    private EventKeys keys = EventKeys.NONE;
    private EventKeys keysOfCalls = EventKeys.NONE;

    // The planner sets these. A later revision may have other thresholds for the same features.
    ScorerSpec spec;
    String identity = "";
    String modelsKey;

    @Nullable
    Plan pipeline;

    @Nullable
    Trigger trigger;

    ScorerPlan(
            int revision,
            ScorerSpec spec,
            @Nullable SourcePlan source,
            Selection selection,
            int inputCount,
            List<String> meanings) {
        this.inputCount = inputCount;
        this.revision = revision;
        this.meanings = meanings;
        modelsKey = spec.name();
        this.spec = spec;
        this.source = source;
        this.selection = selection;
    }

    /** Call it once every source has its triggers. */
    void finish(List<ScorerPlan> all) {
        for (ScorerPlan other : all) {
            if (other != this && other.name().equals(name()) && meanings.containsAll(other.meanings)) {
                covered.put(
                        other,
                        other.meanings.stream().mapToInt(meanings::indexOf).toArray());
            }
        }
        if (trigger != null) {
            keys = EventKeys.of(trigger);
            fields = trigger.source().columnsSharedWith(trigger.source().declared());
            keysOfCalls = keys.within(trigger.source().declared());
        }
        SourcePlan events = source;
        if (events != null && !events.declared().readsTopics()) {
            objection = "its events are made from other sources'";
        } else if (events != null) {
            objection = selection
                    .sourcesRead()
                    .filter(read -> MappedEvents.changesThroughTriggers(read, events))
                    .findAny()
                    .map(read -> "a call cannot add its event to '" + read.name() + "'")
                    .orElse(null);
        }
    }

    public String name() {
        return spec.name();
    }

    /** Becomes another on this instance, which lacks the code of its own features. */
    void takeFormulasOf(ScorerPlan other) {
        spec = other.spec;
        selection = other.selection;
        meanings = other.meanings;
        pipeline = other.pipeline;
    }

    public String piece() {
        return StoredIds.inRevision("scorer " + name(), revision);
    }

    /** The revision that added it. */
    public int revision() {
        return revision;
    }

    /** The plan of that revision's pipeline. */
    public Plan pipeline() {
        return requireNonNull(pipeline);
    }

    /** The name of its service there. */
    public String service() {
        return pipeline().scorerSpec(name()).service();
    }

    /** Null if it only ranks. */
    public @Nullable Trigger trigger() {
        return trigger;
    }

    /** Equal for those that share their models. It is the bare name for those with the inputs of the instance's own pipeline. */
    public String modelsKey() {
        return modelsKey;
    }

    /** The same scorer in other revisions, where this reads all of its features too, with the place of each among these. */
    public Map<ScorerPlan, int[]> covered() {
        return covered;
    }

    /** Those of an event in the stream. */
    public EventKeys keys() {
        return keys;
    }

    /** Those of an event as it is decoded. */
    public EventKeys keysOfCalls() {
        return keysOfCalls;
    }

    public ScorerSpec spec() {
        return spec;
    }

    /** Whether it scores events, and does not only rank. */
    public boolean hasEvents() {
        return source != null;
    }

    /** Its events, at the level whose columns its lookups need. */
    public SourcePlan source() {
        requireEvents();
        return requireNonNull(source);
    }

    public void requireEvents() {
        if (!hasEvents()) {
            throw RequestException.badInput("'" + name() + "' ranks candidates, and has no events to score");
        }
    }

    /** Refuses a Score call whose answer could not equal the score in the stream. */
    public void requireCalls() {
        requireEvents();
        if (objection != null) {
            throw RequestException.badInput("'" + name() + "' scores only in the stream, since " + objection);
        }
    }

    /** The features that the model is given. */
    public List<FeatureSpec> inputs() {
        return selection.features().subList(0, inputCount);
    }

    /** The columns that an event has both in a call and in the stream. They are the first of its cells. */
    public List<ColumnSpec> fields() {
        return fields;
    }

    /** What its results' ids are values of. They are plain text where they are not those of a column. */
    public ColumnSpec idColumn() {
        SourcePlan events = source().declared();
        Integer column = events.spec().idColumn();
        return column != null && events.readsTopics() && events.spec().debezium() == null
                ? events.spec().columns().get(column)
                : ColumnSpec.of("id", ValueType.STRING, true);
    }

    /** What the condition of one of its rules is called among its features. */
    public static String conditionOf(String rule) {
        return "rule " + rule;
    }

    /** The model's features, then those that it also reads, and then the condition of each rule. */
    public Selection selection() {
        return selection;
    }
}
