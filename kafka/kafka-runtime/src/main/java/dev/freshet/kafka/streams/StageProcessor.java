package dev.freshet.kafka.streams;

import dev.freshet.engine.Engine;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.kafka.store.StoreAccess;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.OrderedStore;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/** Runs a stage that has a store in a Kafka Streams task. Between its init and its close, this instance owns it. */
@SuppressWarnings("NullAway.Init") // Streams calls init before anything else.
final class StageProcessor implements Processor<RecordAddress, byte[], RecordAddress, byte[]> {
    /** Makes the stage of one partition. */
    interface Factory {
        Engine.Started<Stage> start(int partition, OrderedStore store, OrderedReader committed, StageOutput output);
    }

    private final Hop hop;
    private final Factory factory;
    private final TaskSetup setup;
    private ProcessorContext<RecordAddress, byte[]> context;
    private StoreAccess store;
    private Stage stage;
    private Runnable leave = () -> {};

    StageProcessor(Hop hop, Factory factory, TaskSetup setup) {
        this.hop = hop;
        this.factory = factory;
        this.setup = setup;
    }

    @Override
    public void init(ProcessorContext<RecordAddress, byte[]> newContext) {
        context = newContext;
        int partition = context.taskId().partition();
        Deployment deployment = setup.deployment();
        store = setup.storeOf(context, hop.stage());
        StreamsOutput output = new StreamsOutput(
                context, store, setup, hop == Hop.SCORE ? deployment.inputOf(Hop.ADMIT.stage()) : null);
        Engine.Started<Stage> started = factory.start(partition, store, store.committed(), output);
        stage = started.stage();
        store.onCommit(
                () -> {
                    stage.flush();
                    output.awaitPublished();
                },
                () -> {
                    stage.committed();
                    setup.engine().local().committed();
                });
        store.wakeWhen(stage::isDue, new TopicPartition(deployment.inputOf(hop.stage()), partition), stage::wake);

        leave = () -> {
            started.stop().run();
            store.release();
        };
    }

    @Override
    public void process(Record<RecordAddress, byte[]> record) {
        stage.accept(context.recordMetadata().orElseThrow().offset(), record.value());
        store.markUnflushed();
    }

    @Override
    public void close() {
        leave.run();
    }
}
