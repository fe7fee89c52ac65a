package dev.freshet.engine.stage;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.Report;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Plan;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.RecordStore;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stage that takes envelopes of messages and has a store. It may hold work on the heap between commits, because
 * {@link #flush} puts all of it into the store or the output before each one.
 */
public abstract class Stage {
    private static final byte[] SAVED = KeySpace.STAGE.key().toBytes();

    /**
     * The store's record of a stage.
     *
     * @param nextOffset of its input
     * @param started how many revisions had started
     * @param sources how many its writer knew, as with {@code triggers}; -1 in format 1
     * @param in placed where the subclass's part starts
     */
    public record Saved(int format, long nextOffset, int started, int sources, int triggers, ByteReader in) {
        /** Reads an item for each source that its writer knew, and gives one for each of a plan's. Any that it lacks have not started. */
        public <T> List<T> perSource(Plan plan, Supplier<T> item, T absent) {
            long count = sources >= 0
                    ? sources
                    : plan.sources().stream()
                            .filter(source -> source.revision() == 0)
                            .count();
            return fitted(
                    Stream.generate(item).limit(count).toList(), plan.sources().size(), absent);
        }

        /** How many triggers it has items for. */
        public int triggersIn(Plan plan) {
            return triggers >= 0
                    ? triggers
                    : (int) plan.triggers().stream()
                            .filter(trigger -> trigger.revision() == 0)
                            .count();
        }

        public static <T> List<T> fitted(List<T> items, int count, T absent) {
            return Stream.concat(items.stream(), Stream.generate(() -> absent))
                    .limit(count)
                    .toList();
        }
    }

    private final RecordStore store;
    private final StageOutput output;
    private final Hop hop;
    private final Plan plan;
    private final ControlView control;
    protected final int partition;
    private long nextOffset;
    private boolean changed;
    private boolean reported;

    /** Where the subclass finds what its {@link #save} wrote last, if it ever has. */
    protected final @Nullable Saved saved;

    protected Stage(Hop hop, Plan plan, ControlView control, int partition, RecordStore store, StageOutput output) {
        this.hop = hop;
        this.partition = partition;
        this.store = store;
        this.output = output;
        this.plan = plan;
        this.control = control;
        saved = savedIn(store);
        requireKnown(saved == null ? 0 : saved.started() - 1);
        nextOffset = saved == null ? 0 : saved.nextOffset();
    }

    /**
     * An envelope without messages. A new progress log starts with one for each partition, behind all that was in
     * flight.
     */
    public static byte[] emptyEnvelope() {
        return new byte[] {Format.LATEST};
    }

    public static @Nullable Saved savedIn(RecordReader store) {
        byte[] record = store.get(SAVED);
        if (record == null) {
            return null;
        }
        ByteReader in = new ByteReader(record);
        int format = Format.readVersion(in, Format.LATEST);
        return format == 1
                ? new Saved(format, in.readUnsigned(), 1, -1, -1, in)
                : new Saved(format, in.readUnsigned(), in.readCount(), in.readCount(), in.readCount(), in);
    }

    /** An instance that was away while a revision started must stop, since it would not feed that revision's pieces. */
    protected final void requireKnown(int revision) {
        if (revision >= plan.revisions()) {
            throw new StartupException("revision " + revision + " has started without this instance; start it again");
        }
    }

    protected final InForce inForce() {
        return control.inForce(plan);
    }

    public final void accept(long offset, byte[] envelope) {
        // The brokers forget the committed offsets of a deployment that stays down for a week; the store does not.
        if (offset >= nextOffset) {
            changed = true;
            advance(offset);
            nextOffset = offset + 1;
            ByteReader in = new ByteReader(envelope);
            int format = Format.readVersion(in, Format.LATEST);
            if (in.hasMore()) {
                read(format, in);
            }
        }
    }

    /** Whether it has work to do without input. A runtime asks often, and then calls {@link #wake} and commits. */
    public final boolean isDue() {
        return !changed && (!reported || hasWork());
    }

    /** Makes the next {@link #flush} do the work that is due. */
    public final void wake() {
        changed = true;
    }

    /** Writes, sends and reports all that is held. It must be called before each commit. */
    public final void flush() {
        if (changed) {
            advance(nextOffset);
            ByteWriter out = new ByteWriter(256).writeByte(Format.LATEST).writeUnsigned(nextOffset);
            out.writeUnsigned(Math.max(
                            saved == null ? 1 : saved.started(),
                            control.assignment().standing().started()))
                    .writeUnsigned(plan.sources().size())
                    .writeUnsigned(plan.triggers().size());
            save(out);
            store.put(SAVED, out.toBytes());
            output.report(new Report.Read(hop, partition, nextOffset));
            changed = false;
            reported = true;
        }
    }

    /** Called once what was flushed has been committed. */
    public void committed() {}

    /** The offset after the last envelope that it has taken. */
    protected final long nextOffset() {
        return nextOffset;
    }

    /** Acts on the newest frontier that holds when its input has been taken below an offset. */
    protected void advance(long offset) {}

    /** Whether progress or the passing of time has given it work. It must write nothing. */
    protected boolean hasWork() {
        return false;
    }

    protected abstract void read(int format, ByteReader envelope);

    /** Writes and sends all that is held, and puts the stage's own state in {@code out}. */
    protected abstract void save(ByteWriter out);
}
