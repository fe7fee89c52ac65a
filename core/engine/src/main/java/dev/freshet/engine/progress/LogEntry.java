package dev.freshet.engine.progress;

import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * A record of the progress log: the reports of one transaction or heartbeat, or a checkpoint.
 *
 * @param sumsUpBelow for a checkpoint, the offset in the log below which it stands for every entry; otherwise 0
 */
public record LogEntry(long sumsUpBelow, List<Report> reports) {
    private static final int ROUTED = 1;
    private static final int CAUGHT_UP = 2;
    private static final int SENT = 3;
    private static final int READ = 4;
    private static final int KEPT = 5;

    public static LogEntry of(List<Report> reports) {
        return new LogEntry(0, reports);
    }

    boolean isCheckpoint() {
        return sumsUpBelow > 0;
    }

    public byte[] toBytes() {
        ByteWriter out = new ByteWriter(256).writeByte(Format.LATEST).writeUnsigned(sumsUpBelow);
        reports.forEach(report -> write(out, report));
        return out.toBytes();
    }

    @SuppressWarnings("EnumOrdinal") // Their order is stored.
    private static void write(ByteWriter out, Report report) {
        if (report instanceof Report.Routed routed) {
            routed.progress().writeTo(routed.partition().writeTo(out.writeByte(ROUTED)));
            out.writeByte(routed.kind().ordinal());
        } else if (report instanceof Report.CaughtUp idle) {
            out.writeByte(CAUGHT_UP)
                    .writeString(idle.topic())
                    .writeLong(idle.time())
                    .writeSized(idle.partitions().toByteArray());
        } else if (report instanceof Report.Sent sent) {
            out.writeByte(SENT)
                    .writeByte(sent.hop().ordinal())
                    .writeUnsigned(sent.partition())
                    .writeUnsigned(sent.offset());
        } else if (report instanceof Report.Read read) {
            out.writeByte(READ)
                    .writeByte(read.hop().ordinal())
                    .writeUnsigned(read.partition())
                    .writeUnsigned(read.offset());
        } else {
            Report.Kept kept = (Report.Kept) report;
            out.writeByte(KEPT)
                    .writeUnsigned(kept.partition())
                    .writeUnsigned(kept.storedBelow())
                    .writeUnsigned(kept.byTrigger().size());
            kept.byTrigger()
                    .forEach(answered -> out.writeUnsigned(answered.below()).writeLong(answered.earliest()));
        }
    }

    public static LogEntry read(byte[] record) {
        ByteReader in = new ByteReader(record);
        Format.readVersion(in, Format.LATEST);
        long sumsUpBelow = in.readUnsigned();
        List<Report> reports = new ArrayList<>();
        while (in.hasMore()) {
            reports.add(readReport(in));
        }
        return new LogEntry(sumsUpBelow, reports);
    }

    @SuppressWarnings("EnumOrdinal") // Their order is stored.
    private static Report readReport(ByteReader in) {
        int kind = in.readByte();
        return switch (kind) {
            case ROUTED ->
                new Report.Routed(
                        SourcePartition.read(in), Progress.read(in), Report.Routed.Kind.values()[in.readByte()]);
            case CAUGHT_UP -> new Report.CaughtUp(in.readString(), in.readLong(), BitSet.valueOf(in.readSized()));
            case SENT -> new Report.Sent(Hop.values()[in.readByte()], in.readCount(), in.readUnsigned());
            case READ -> new Report.Read(Hop.values()[in.readByte()], in.readCount(), in.readUnsigned());
            case KEPT ->
                new Report.Kept(
                        in.readCount(),
                        in.readUnsigned(),
                        Stream.generate(() -> new Report.Answered(in.readUnsigned(), in.readLong()))
                                .limit(in.readCount())
                                .toList());
            default -> throw new IllegalStateException("the progress log has a report of the unknown kind " + kind);
        };
    }
}
