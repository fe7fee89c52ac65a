package dev.freshet.engine.message;

import dev.freshet.store.value.ByteWriter;

/**
 * What one stage tells the next. Messages travel in <i>envelopes</i>: one Kafka record has the format version, a header
 * if admit is to read it, and all its messages for one partition since its last. So Kafka's cost for a record is shared
 * by many events.
 */
public sealed interface Message permits RouteMessage, KeepMessage, ScoreMessage, FeedbackMessage {
    /** Writes its {@link Tag}, and then its fields. */
    void writeTo(ByteWriter out);
}
