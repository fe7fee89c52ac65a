package dev.freshet.kafka.store;

import dev.freshet.engine.progress.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/**
 * The stages of one stream thread, which share its transaction. Streams flushes their tasks in turn, and waits for the
 * brokers after each. So all write as soon as the first is asked, and one wait serves them all.
 */
public final class CommitGroup {
    private final Consumer<List<Report>> outside;
    private final List<StoreAccess> stages = new ArrayList<>();
    private boolean flushed;
    private long committedAt = System.nanoTime();

    /** {@code outside} appends the reports of a commit for which Streams has made no transaction. */
    public CommitGroup(Consumer<List<Report>> outside) {
        this.outside = outside;
    }

    /**
     * Throws an {@link UnflushedWorkException} if a stage that reads one of these partitions still holds work. Other
     * stages may: Streams leaves a corrupted task out of a commit, and then reads its input again.
     */
    public void requireFlushed(Set<TopicPartition> committing) {
        stages.stream().filter(stage -> stage.readsAnyOf(committing)).forEach(StoreAccess::requireFlushed);
    }

    /**
     * Brings each stage that has work without input into the next commit, and tells whether there was any.
     *
     * @param commits makes sure that the commit has an offset of a stage's input, or says that it cannot yet
     */
    public boolean wakeDue(Predicate<TopicPartition> commits) {
        boolean woken = false;
        for (StoreAccess stage : stages) {
            woken |= stage.wakeIfDue(commits);
        }
        return woken;
    }

    public long nanosSinceCommit() {
        return System.nanoTime() - committedAt;
    }

    /** Asks Streams for a commit, if any stage has work for one. */
    public void requestCommit() {
        stages.forEach(StoreAccess::requestCommit);
    }

    /** Takes away what the stages have reported since this was last called. */
    public List<Report> takeReports() {
        List<Report> reports = new ArrayList<>();
        stages.forEach(stage -> stage.moveReportsTo(reports));
        return reports;
    }

    void add(StoreAccess stage) {
        stages.add(stage);
    }

    void remove(StoreAccess stage) {
        stages.remove(stage);
    }

    void flushOnce() {
        if (!flushed) {
            flushed = true;
            stages.forEach(StoreAccess::flush);
        }
    }

    void committed(StoreAccess stage) {
        flushed = false;
        committedAt = System.nanoTime();
        List<Report> left = new ArrayList<>();
        stage.moveReportsTo(left);
        if (!left.isEmpty()) {
            outside.accept(left);
        }
    }
}
