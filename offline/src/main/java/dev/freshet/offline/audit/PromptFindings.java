package dev.freshet.offline.audit;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.engine.decision.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a scorer's prompt decisions compare with the stream's scores of the same events. */
public final class PromptFindings {
    private long checked;
    private long differing;
    private long otherDecision;
    private long leftToStream;
    private long repeats;
    private long unscored;

    /** Takes one event's decisions in the order of their topic, and its score if the stream has given one. */
    void add(List<JsonNode> decisions, @Nullable JsonNode score) {
        if (decisions.isEmpty()) {
            return;
        }
        JsonNode first = decisions.get(0);
        repeats += decisions.size() - 1;
        if (!first.path(Outcome.PROMPT).asBoolean()) {
            leftToStream++;
        } else if (score == null) {
            unscored++;
        } else {
            checked++;
            differing += first.path("features").equals(PromptFindings::compare, score.path("features")) ? 0 : 1;
            otherDecision += first.path("decision").equals(score.path("decision")) ? 0 : 1;
        }
    }

    private static int compare(JsonNode one, JsonNode other) {
        boolean fractions = one.isFloatingPointNumber() && other.isFloatingPointNumber();
        return (fractions ? Audit.isClose(one.asDouble(), other.asDouble()) : one.equals(other)) ? 0 : 1;
    }

    /** Whether there is no decision for an event of a topic. */
    public boolean isEmpty() {
        return checked + leftToStream + unscored == 0;
    }

    /** How many events have both a prompt decision and a score. */
    public long checked() {
        return checked;
    }

    /** Those of them in which any feature differs. */
    public long differing() {
        return differing;
    }

    /** Those of them that the stream decides otherwise. */
    public long otherDecision() {
        return otherDecision;
    }

    /** How many events have the stream's score as their decision. */
    public long leftToStream() {
        return leftToStream;
    }

    /** How many decisions came after the first for their event. */
    public long repeats() {
        return repeats;
    }

    /** How many events have a prompt decision, and no score so far. */
    public long unscored() {
        return unscored;
    }
}
