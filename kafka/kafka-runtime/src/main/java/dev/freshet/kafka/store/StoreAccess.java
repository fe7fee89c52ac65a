package dev.freshet.kafka.store;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.progress.Report;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.StoreClosedException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.internals.WrappedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * A processor's access to a store built by {@link StageStores}, and to its task's commits. Create it in the processor's
 * {@code init}.
 *
 * <p>A stage holds work on the heap until Streams calls {@link PartitionStore#flushCache}. No public contract promises
 * that call, so this also tracks whether work is held, and a commit that would pass it fails.
 */
public final class StoreAccess implements OrderedStore {
    private final InternalProcessorContext<?, ?> context;
    private final ProcessorNode<?, ?, ?, ?> node;
    private final KeyValueStore<Bytes, byte[]> logged;
    private final PartitionStore inner;
    private final CommitGroup group;
    private final List<Report> reports = new ArrayList<>();
    private final Set<TopicPartition> inputs = new HashSet<>();
    private Runnable writeHeldWork = () -> {};
    private boolean holdsWork;
    private @Nullable TopicPartition input;
    private BooleanSupplier due = () -> false;
    private Runnable wake = () -> {};
    private @Nullable Cancellable waking;

    public StoreAccess(ProcessorContext<?, ?> context, String name, CommitGroup group) {
        this.group = group;
        this.context = (InternalProcessorContext<?, ?>) context;
        node = this.context.currentNode();
        logged = context.getStateStore(name);
        inner = ((WrappedStateStore<?, ?, ?>) logged).findInner(PartitionStore.class);
    }

    /**
     * Asks for two calls on the processor's thread at every commit.
     *
     * @param before may write and forward records, which join the transaction; it may run more than once
     * @param after runs once the transaction has committed and readers can see it
     */
    public void onCommit(Runnable before, Runnable after) {
        writeHeldWork = before;
        group.add(this);
        inner.onCommit(
                () -> {
                    group.flushOnce();
                    flush();
                },
                () -> {
                    // Too late to stop a transaction, but the test driver has no producer of ours to check it earlier.
                    requireFlushed();
                    group.committed(this);
                    after.run();
                });
    }

    /** Notes that the stage holds work until its next flush. Call it after each record. */
    public void markUnflushed() {
        if (!holdsWork) {
            holdsWork = true;
            // A commit has the offsets of all the partitions that its task has read, so one of them identifies the
            // task.
            if (context.topic() != null) {
                inputs.add(new TopicPartition(context.topic(), context.partition()));
            }
        }
    }

    /**
     * Asks for a commit whenever the stage has work without input. A punctuation on a schedule would make every task
     * commit all the time.
     *
     * @param only its one input, if the work needs that offset in the commit. The offset is what fences a task that has
     *     moved
     * @param onWake runs before such a commit
     */
    public void wakeWhen(BooleanSupplier isDue, @Nullable TopicPartition only, Runnable onWake) {
        due = isDue;
        input = only;
        wake = onWake;
        if (only != null) {
            inputs.add(only);
        }
    }

    boolean wakeIfDue(Predicate<TopicPartition> commits) {
        if (holdsWork
                || waking != null
                || (reports.isEmpty() && !due.getAsBoolean())
                || (input != null && !commits.test(input))) {
            return false;
        }
        asTask(() ->
                waking = context.schedule(Instant.EPOCH, Duration.ofMillis(1), PunctuationType.WALL_CLOCK_TIME, now -> {
                    requireNonNull(waking).cancel();
                    waking = null;
                    holdsWork = true;
                    commitEveryPartition();
                    wake.run();
                }));
        return true;
    }

    void requestCommit() {
        if (holdsWork || waking != null) {
            context.commit();
        }
    }

    /** Holds a report for the transaction's entry in the progress log. */
    public void report(Report report) {
        reports.add(report);
    }

    void moveReportsTo(List<Report> all) {
        all.addAll(reports);
        reports.clear();
    }

    boolean readsAnyOf(Set<TopicPartition> partitions) {
        return !Collections.disjoint(inputs, partitions);
    }

    void requireFlushed() {
        if (holdsWork) {
            throw new UnflushedWorkException(inner.name(), context.taskId().partition());
        }
    }

    /**
     * Ends the calls that {@link #onCommit} asked for, and the reads of {@link #committed}. Call it in {@code close}.
     */
    public void release() {
        group.remove(this);
        inner.release();
    }

    /** What is committed, for any thread. A read throws {@link StoreClosedException} after {@link #release}. */
    public OrderedReader committed() {
        return inner.committed();
    }

    /**
     * Makes the next commit cover every input partition. Otherwise Streams commits nothing for a partition that gave
     * it no record, even if the consumer has moved past aborted ones.
     */
    public void commitEveryPartition() {
        context.processorMetadata().setNeedsCommit(true);
    }

    void flush() {
        asTask(writeHeldWork);
        holdsWork = false;
    }

    /** Streams has no current node or record during a commit or a poll, and a stage can do nothing without. */
    private void asTask(Runnable work) {
        ProcessorNode<?, ?, ?, ?> outerNode = context.currentNode();
        ProcessorRecordContext outerRecord = context.recordContext();
        context.setCurrentNode(node);
        context.setRecordContext(
                new ProcessorRecordContext(System.currentTimeMillis(), -1, -1, null, new RecordHeaders()));
        try {
            work.run();
        } finally {
            context.setCurrentNode(outerNode);
            context.setRecordContext(outerRecord);
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return inner.get(Bytes.wrap(key));
    }

    @Override
    public void put(byte[] key, byte[] value) {
        logged.put(Bytes.wrap(key), value);
    }

    @Override
    public void delete(byte[] key) {
        // Unlike delete, this does not read the old value first.
        logged.put(Bytes.wrap(key), null);
    }

    @Override
    public List<Entry> scan(byte[] from, byte[] to, int limit) {
        return PartitionStore.scan(inner, from, to, limit);
    }
}
