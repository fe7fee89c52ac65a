package dev.freshet.engine.route;

import dev.freshet.engine.message.RouteMessage;
import dev.freshet.engine.stage.EnvelopeBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/**
 * One source partition's messages to admit, which must arrive in the order of their offsets. An event that awaits its
 * prompt decisions holds up those behind it.
 */
final class Outbox {
    /** Past this, route waits for the oldest, so that a backlog stays in Kafka. */
    private static final int MOST_HELD = 1024;

    private record Held(int partition, Supplier<RouteMessage> message) {}

    private final EnvelopeBuffer<RouteMessage> envelopes;
    private final Deque<Held> held = new ArrayDeque<>();

    Outbox(EnvelopeBuffer<RouteMessage> envelopes) {
        this.envelopes = envelopes;
    }

    void add(int partition, RouteMessage message) {
        if (held.isEmpty()) {
            envelopes.add(partition, message);
        } else {
            addLater(partition, () -> message);
        }
    }

    /** Adds a message whose making may wait. */
    void addLater(int partition, Supplier<RouteMessage> message) {
        held.addLast(new Held(partition, message));
        releaseDownTo(MOST_HELD);
    }

    void broadcast(RouteMessage message) {
        releaseDownTo(0);
        envelopes.broadcast(message);
    }

    /** Sends everything, and ends each envelope with a message. */
    void flush(RouteMessage last) {
        releaseDownTo(0);
        envelopes.endEach(last);
        envelopes.flush();
    }

    private void releaseDownTo(int left) {
        while (held.size() > left) {
            Held oldest = held.removeFirst();
            envelopes.add(oldest.partition(), oldest.message().get());
        }
    }
}
