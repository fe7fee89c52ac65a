package dev.freshet.serving.cluster;

import dev.freshet.kafka.streams.Membership;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Tells which partitions are being handed from one running instance to another, as when one joins. For a moment neither
 * can answer then, and a read does better to wait than to report an outage. The partitions of an instance that has died
 * are not among them, since their restore may take long.
 */
final class Moves {
    private final LongSupplier clock;
    private final long longest;
    private final Map<Integer, String> owners = new HashMap<>();
    private final Map<Integer, Long> movedAt = new HashMap<>();

    Moves(LongSupplier clock, Duration longest) {
        this.clock = clock;
        this.longest = longest.toMillis();
    }

    /** Takes the group as it is now. */
    synchronized void see(List<Membership.Member> members) {
        for (Membership.Member member : members) {
            owners.forEach((partition, owner) -> {
                if (owner.equals(member.address()) && !member.active().contains(partition)) {
                    movedAt.put(partition, clock.getAsLong());
                }
            });
        }
        owners.clear();
        members.forEach(member -> member.active().forEach(partition -> owners.put(partition, member.address())));
    }

    synchronized boolean isMoving(int partition) {
        Long at = movedAt.get(partition);
        return at != null && clock.getAsLong() - at < longest;
    }
}
