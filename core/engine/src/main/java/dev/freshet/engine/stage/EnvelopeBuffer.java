package dev.freshet.engine.stage;

import dev.freshet.engine.message.Message;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.HashMap;
import java.util.Map;

/** One sender's unsent envelope of {@link Message}s for each partition of the next stage that it has anything for. */
public final class EnvelopeBuffer<M extends Message> {
    private final int partitions;
    private final int fullBytes;
    private final StageOutput output;
    private final byte[] header;

    /** Kept only until the commit, since there are as many of these as pairs of partitions. */
    private final Map<Integer, ByteWriter> envelopes = new HashMap<>();

    public EnvelopeBuffer(StageContext context, StageOutput output, byte... header) {
        partitions = context.partitions();
        fullBytes = context.limits().envelopeBytes();
        this.output = output;
        this.header = new ByteWriter(header.length + 1)
                .writeByte(Format.LATEST)
                .writeRaw(header)
                .toBytes();
    }

    public void add(int partition, M message) {
        message.writeTo(withRoom(partition));
    }

    public void broadcast(M message) {
        for (int partition = 0; partition < partitions; partition++) {
            add(partition, message);
        }
    }

    /** Ends each envelope that is still to be sent with a message. */
    public void endEach(M message) {
        envelopes.values().forEach(message::writeTo);
    }

    public void flush() {
        envelopes.forEach((partition, envelope) -> output.forward(partition, envelope.toBytes()));
        envelopes.clear();
    }

    private ByteWriter withRoom(int partition) {
        ByteWriter envelope = envelopes.get(partition);
        if (envelope == null) {
            envelope = new ByteWriter(512).writeRaw(header);
            envelopes.put(partition, envelope);
        } else if (envelope.size() >= fullBytes) {
            output.forward(partition, envelope.toBytes());
            envelope.clear().writeRaw(header);
        }
        return envelope;
    }
}
