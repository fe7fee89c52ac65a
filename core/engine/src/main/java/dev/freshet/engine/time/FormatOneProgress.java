package dev.freshet.engine.time;

import dev.freshet.store.value.ByteReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Progress as format 1 had it, in each stage's record and in the envelopes between them. It is only read.
 *
 * @param times each source's horizon, or one trigger's watermark
 */
public record FormatOneProgress(ProgressTable table, List<Long> times) {
    public static FormatOneProgress read(ByteReader in) {
        ProgressTable table = readTable(in);
        List<Long> times = new ArrayList<>();
        for (int left = in.readCount(); left > 0; left--) {
            times.add(in.readLong());
        }
        return new FormatOneProgress(table, List.copyOf(times));
    }

    public static ProgressTable readTable(ByteReader in) {
        Map<SourcePartition, Progress> partitions = new HashMap<>();
        for (int left = in.readCount(); left > 0; left--) {
            partitions.put(SourcePartition.read(in), Progress.read(in));
        }
        return new ProgressTable(partitions);
    }
}
