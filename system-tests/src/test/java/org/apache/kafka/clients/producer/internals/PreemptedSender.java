package org.apache.kafka.clients.producer.internals;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;

/** Holds up a producer's sender each time it has found no batch waiting, as a busy machine's scheduler may. */
public final class PreemptedSender extends IncompleteBatches {
    private volatile boolean held;

    private PreemptedSender() {}

    public static PreemptedSender installIn(KafkaProducer<?, ?> producer) throws ReflectiveOperationException {
        Field accumulator = KafkaProducer.class.getDeclaredField("accumulator");
        Field incomplete = RecordAccumulator.class.getDeclaredField("incomplete");
        Field.setAccessible(new Field[] {accumulator, incomplete}, true);
        PreemptedSender sender = new PreemptedSender();
        incomplete.set(accumulator.get(producer), sender);
        return sender;
    }

    public boolean isHeld() {
        return held;
    }

    @Override
    public boolean isEmpty() {
        boolean empty = super.isEmpty();
        if (empty) {
            held = true;
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            held = false;
        }
        return empty;
    }
}
