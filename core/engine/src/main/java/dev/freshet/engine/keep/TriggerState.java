package dev.freshet.engine.keep;

import dev.freshet.engine.message.LookupRequest;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.Watermark;
import dev.freshet.planner.Trigger;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one keep partition holds for one trigger: its waiting lookups or its timers, and how far it has answered them.
 */
final class TriggerState {
    /** The bytes that the reads of one transaction may be charged for. A few costly ones would otherwise outlast it. */
    private static final long SCANNED_AT_ONCE = 16 << 20;

    /** Takes a released lookup, and returns the bytes that its read was charged for. */
    interface Receiver {
        long release(LookupRequest request, boolean timedOut);
    }

    final Trigger trigger;
    private final StageContext context;
    private final AnsweredOffset answered;

    private final WaitingLookups lookups;
    private final Timers timers;
    private long watermark;
    private long scanned;

    TriggerState(
            StageContext context,
            Trigger trigger,
            OrderedStore store,
            RecordReader timelines,
            Stage.@Nullable Saved saved) {
        this.context = context;
        this.trigger = trigger;
        long cacheBytes =
                context.limits().cacheBytes() / 2 / context.plan().triggers().size();
        answered = new AnsweredOffset(saved);
        watermark = saved == null ? Progress.NEVER : saved.in().readLong();
        lookups =
                new WaitingLookups(store, trigger, cacheBytes, context.limits().sparePages());
        timers = new Timers(store, timelines, trigger, answered, cacheBytes, saved == null ? null : saved.in());
    }

    /**
     * The lookup, marked late if results for its time may be out. Admit may have seen less of the progress log than
     * this has.
     */
    LookupRequest checked(LookupRequest request) {
        return !trigger.isTimed() && request.firing().time() < watermark ? request.asLate() : request;
    }

    /** Adds a lookup, given each source's horizon here. */
    void add(LookupRequest request, long now, List<Long> horizons) {
        if (trigger.isTimed()) {
            timers.add(
                    request,
                    trigger.awaitedSources().stream()
                            .mapToLong(source -> horizons.get(source.index()))
                            .max()
                            .orElseThrow());
        } else {
            lookups.add(answered.arrived(), request, now);
        }
    }

    /** Notes an event that results up to some time should have had. */
    void checkLate(long time) {
        timers.checkLate(time);
    }

    /** A number that this partition never gives again. */
    long nextNumber() {
        long number = answered.arrived();
        answered.left(number);
        return number;
    }

    /** Whether {@link #release} would release any. */
    boolean isDue(Watermark.Reading reading) {
        return trigger.isTimed() ? timers.isDue(reading) : lookups.isDue(reading.rule(), timesOutBefore());
    }

    private long timesOutBefore() {
        Long wait = trigger.action().longestWait();
        return wait == null ? Long.MIN_VALUE : context.now() - wait;
    }

    void release(Watermark.Reading reading, Receiver receiver) {
        watermark = Math.max(watermark, reading.time());
        if (trigger.isTimed()) {
            timers.release(reading, this::hasRoom, request -> scanned += receiver.release(request, false));
            return;
        }
        lookups.release(reading.rule(), timesOutBefore(), this::hasRoom, (sequence, request, timedOut) -> {
            scanned += receiver.release(request, timedOut);
            answered.left(sequence);
        });
    }

    private boolean hasRoom(int released) {
        return released < context.limits().releasedAtOnce() && scanned < SCANNED_AT_ONCE;
    }

    /** The least time that it may still read at, or the greatest long. */
    long earliestTime() {
        return trigger.isTimed() ? timers.earliestTime() : lookups.earliestTime();
    }

    long missed() {
        return timers.missed();
    }

    /** How far it has answered, given the offset below which every lookup has arrived. */
    Report.Answered progress(long arrived) {
        return new Report.Answered(
                answered.within(arrived), trigger.isTimed() ? timers.earliestTime() : lookups.earliestInOrder());
    }

    void releaseHeap() {
        lookups.releaseHeap();
    }

    void save(ByteWriter out) {
        scanned = 0;
        lookups.flush();
        answered.writeTo(out);
        out.writeLong(watermark);
        timers.save(out);
    }
}
