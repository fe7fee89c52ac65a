package dev.freshet.kafka.streams;

import dev.freshet.engine.Engine;
import dev.freshet.engine.event.OffsetReset;
import dev.freshet.engine.route.RouteStage;
import dev.freshet.kafka.store.StoreAccess;
import dev.freshet.kafka.topic.KafkaTypes;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;

/** Runs the route stage in a Kafka Streams task. */
@SuppressWarnings("NullAway.Init") // Streams calls init before anything else.
final class RouteProcessor implements Processor<byte[], byte[], RecordAddress, byte[]> {
    static final String NAME = "route";

    private final TaskSetup setup;
    private ProcessorContext<RecordAddress, byte[]> context;
    private StoreAccess store;
    private RouteStage stage;
    private Runnable leave = () -> {};

    RouteProcessor(TaskSetup setup) {
        this.setup = setup;
    }

    @Override
    public void init(ProcessorContext<RecordAddress, byte[]> newContext) {
        context = newContext;
        store = setup.storeOf(context, NAME);
        Engine.Started<RouteStage> started = setup.engine()
                .startRoute(
                        context.taskId().partition(), setup.prompt(), new StreamsOutput(context, store, setup, null));
        stage = started.stage();
        store.onCommit(
                () -> {
                    stage.flush();
                    store.commitEveryPartition();
                },
                () -> {});
        // Without a record it reports only what is committed already, so it needs no fence.
        store.wakeWhen(stage::isDue, null, () -> {});
        leave = () -> {
            started.stop().run();
            store.release();
        };
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        RecordMetadata origin = context.recordMetadata().orElseThrow();
        OffsetReset reset = record.value() == null ? SourceConsumer.resetIn(record.headers()) : null;
        if (reset != null) {
            stage.reset(origin.topic(), reset);
        } else {
            stage.accept(
                    origin.topic(),
                    origin.offset(),
                    record.timestamp(),
                    record.key(),
                    record.value(),
                    KafkaTypes.fromKafka(record.headers()));
        }
        store.markUnflushed();
    }

    @Override
    public void close() {
        leave.run();
    }
}
