package dev.freshet.engine.time;

import java.util.Map;

/** The progress of every source partition at one moment. */
public record ProgressTable(Map<SourcePartition, Progress> partitions) {
    public static final ProgressTable EMPTY = new ProgressTable(Map.of());

    public Progress of(SourcePartition partition) {
        return partitions.getOrDefault(partition, Progress.SILENT);
    }

    /** Whether every record below these offsets has come through. */
    public boolean covers(Map<SourcePartition, Long> nextOffsets) {
        for (Map.Entry<SourcePartition, Long> next : nextOffsets.entrySet()) {
            if (of(next.getKey()).nextOffset() < next.getValue()) {
                return false;
            }
        }
        return true;
    }
}
