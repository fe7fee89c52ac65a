package dev.freshet.pipeline.topology;

import dev.freshet.pipeline.kafka.Deployment;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.stage.Outlet;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/** Hands a stage's output to Kafka Streams. */
record StreamsOutlet(ProcessorContext<Address, byte[]> context, Deployment deployment) implements Outlet {
    @Override
    public void forward(int partition, byte[] envelope) {
        send(new Address(null, partition, null), envelope);
    }

    @Override
    public void publishScore(ScorerPlan scorer, byte[] key, byte[] json) {
        send(new Address(deployment.scores(scorer), -1, key), json);
    }

    @Override
    public void publishDeadLetter(byte[] json) {
        send(new Address(deployment.deadLetters(), -1, null), json);
    }

    private void send(Address address, byte[] value) {
        // Retention goes by this timestamp, so it is never an event's time.
        context.forward(new Record<>(address, value, context.currentSystemTimeMs()));
    }
}
