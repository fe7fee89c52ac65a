package dev.freshet.engine.message;

import dev.freshet.planner.Plan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/**
 * What one event has set off in one trigger. Each of its lookups carries this, so that score can gather their results.
 *
 * @param tie the event's; for a publication's timer, the entity key
 * @param lookupCount how many lookups must be answered for it
 * @param stamp of the plan that made them
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Firing(int trigger, long time, byte[] tie, int lookupCount, boolean late, int stamp) {
    /** That of a timer, which never restarts. */
    public static Firing timed(int trigger, long time, byte[] tie, boolean late) {
        return new Firing(trigger, time, tie, 1, late, 0);
    }

    /** The same timer, for the trigger that has taken it over. */
    public Firing of(Trigger heir) {
        return new Firing(heir.index(), time, tie, lookupCount, late, stamp);
    }

    public Firing asLate() {
        return new Firing(trigger, time, tie, lookupCount, true, stamp);
    }

    /** Whether its lookups are not those that the plan would make, so that the event must restart. */
    public boolean isOutdatedBy(Plan plan) {
        return stamp != plan.stamp() && plan.triggers().get(trigger).action().canRestart();
    }

    public ByteWriter writeTo(ByteWriter out) {
        return out.writeUnsigned(trigger)
                .writeLong(time)
                .writeSized(tie)
                .writeUnsigned(lookupCount)
                .writeBoolean(late)
                .writeUnsigned(stamp);
    }

    public static Firing read(ByteReader in) {
        return new Firing(
                in.readCount(), in.readLong(), in.readSized(), in.readCount(), in.readBoolean(), in.readCount());
    }
}
