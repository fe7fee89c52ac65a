package dev.freshet.engine.stage;

import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.Report;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.RecordStore;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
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
     * @param in placed where the subclass's part starts
     */
    public record Saved(int format, long nextOffset, ByteReader in) {}

    private final RecordStore store;
    private final StageOutput output;
    private final Hop hop;
    protected final int partition;
    private long nextOffset;
    private boolean changed;
    private boolean reported;

    /** Where the subclass finds what its {@link #save} wrote last, if it ever has. */
    protected final @Nullable Saved saved;

    protected Stage(Hop hop, int partition, RecordStore store, StageOutput output) {
        this.hop = hop;
        this.partition = partition;
        this.store = store;
        this.output = output;
        saved = savedIn(store);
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
        return new Saved(Format.readVersion(in, Format.LATEST), in.readUnsigned(), in);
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
