package dev.freshet.store.timeline;

import dev.freshet.store.state.Memo;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.RecordStore;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A private copy of a timeline with more rows in it, for one thread. The store beneath is only read. */
public final class Draft implements RecordStore {
    private final RecordReader beneath;
    private final Layout layout;
    private final byte[] headKey;
    private final Map<ByteBuffer, byte[]> written = new HashMap<>();
    private final TimelineWriter writer;

    /** Stored chunks count up from zero, so these cannot clash with them. */
    private long nextChunk;

    /** A copy of the timeline under a head's key. It may lie over another. */
    public Draft(RecordReader beneath, Layout layout, byte[] headKey) {
        this.beneath = beneath;
        this.layout = layout;
        this.headKey = headKey;
        nextChunk = beneath instanceof Draft other ? other.nextChunk : -1;
        writer = new TimelineWriter(this, () -> nextChunk--);
    }

    static RecordReader with(RecordReader store, Layout layout, byte[] headKey, List<Row> rows) {
        Draft draft = new Draft(store, layout, headKey);
        rows.forEach(draft::add);
        return draft;
    }

    /** Adds a row, unless the timeline has it. */
    public void add(Row row) {
        writer.add(layout, headKey, row);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] value = written.get(ByteBuffer.wrap(key));
        return value != null ? value : beneath.get(key);
    }

    @Override
    public @Nullable Memo memo() {
        return beneath.memo();
    }

    @Override
    public void put(byte[] key, byte[] value) {
        written.put(ByteBuffer.wrap(key), value);
    }

    @Override
    public void delete(byte[] key) {
        // Only replaced chunks are deleted, and nothing in the draft points at them any more.
        written.remove(ByteBuffer.wrap(key));
    }
}
