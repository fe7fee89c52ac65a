package dev.freshet.engine.simulator;

import dev.freshet.engine.Engine;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.ProgressLog;
import dev.freshet.engine.progress.Report;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

/** What an instance does with its version's progress log. It knows only as much as it has read. */
public final class ProgressReader {
    private final Engine engine;
    private final Broker.ProgressTopic topic;
    private final ProgressLog log;
    private final Runnable restarted;

    /** It reads up to the end, as a starting instance does. {@code restarted} hears of each start from a checkpoint. */
    public ProgressReader(Engine engine, Broker.ProgressTopic topic, int checkpointEntries, Runnable restarted) {
        this.engine = engine;
        this.topic = topic;
        this.restarted = restarted;
        log = new ProgressLog(engine.progress(), checkpointEntries);
        log.startAt(0);
        while (log.position() < topic.entries.size()) {
            read(50);
        }
    }

    public void read(int most) {
        if (log.position() < topic.start) {
            log.startAt(topic.start);
            restarted.run();
        }
        int from = (int) log.position();
        for (int offset = from; offset < topic.entries.size() && offset - from < most; offset++) {
            log.accept(offset, topic.entries.get(offset));
        }
        if (log.position() > from) {
            log.publish();
        }
        OptionalLong deletable = log.deletableBelow();
        if (engine.local().routes(0)) {
            log.checkpoint().ifPresent(topic::append);
            deletable.ifPresent(offset -> topic.start = Math.max(topic.start, (int) offset));
        }
    }

    /** Makes a heartbeat, and returns what appends it. */
    public Runnable heartbeat(IntPredicate partitions) {
        List<Report> reports = engine.progress().heartbeat(partitions.and(engine.local()::routes));
        return reports.isEmpty() ? () -> {} : () -> topic.append(LogEntry.of(reports));
    }
}
