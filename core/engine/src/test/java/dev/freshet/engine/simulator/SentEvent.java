package dev.freshet.engine.simulator;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;

/**
 * An event of any source.
 *
 * @param amount for a profile, its tier
 * @param deleted whether it deletes a profile
 */
record SentEvent(String source, long id, long time, long card, Long merchant, Long amount, boolean deleted) {
    SentEvent withAmount(Long other) {
        return new SentEvent(source, id, time, card, merchant, other, deleted);
    }

    /** A profile's embedding, which follows from its id. Some have none, and some have zeros. */
    float[] taste() {
        return id % 11 == 0
                ? null
                : id % 13 == 0 ? new float[3] : new float[] {id % 101 - 50f, id % 103 - 50f, id % 107 - 50f};
    }

    String json(boolean withTaste) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("id", id)
                .put("at", Instant.ofEpochMilli(time).toString())
                .put("card", card)
                .put("merchant", merchant)
                .put(source.equals("profiles") ? "tier" : "amount", amount)
                .put("deleted", deleted);
        if (withTaste && source.equals("profiles") && taste() != null) {
            float[] taste = taste();
            json.putArray("taste").add(taste[0]).add(taste[1]).add(taste[2]);
        }
        return json.toString();
    }
}
