package dev.freshet.serving.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.kafka.streams.Membership;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MovesTest {
    private final AtomicLong now = new AtomicLong();
    private final Moves moves = new Moves(now::get, Duration.ofSeconds(10));

    private static Membership.Member owning(String address, Integer... partitions) {
        return new Membership.Member(address, Set.of(partitions), Set.of(), Set.of());
    }

    @Test
    void aPartitionThatARunningInstanceGivesUpMovesForAWhile() {
        moves.see(List.of(owning("a", 0, 1)));
        moves.see(List.of(owning("a", 0), owning("b")));
        assertThat(moves.isMoving(0)).isFalse();
        assertThat(moves.isMoving(1)).isTrue();

        now.set(9_999);
        moves.see(List.of(owning("a", 0), owning("b", 1)));
        assertThat(moves.isMoving(1)).isTrue();
        now.set(10_000);
        assertThat(moves.isMoving(1)).isFalse();
    }

    @Test
    void thatOfAnInstanceThatIsGoneDoesNot() {
        moves.see(List.of(owning("a", 0), owning("b", 1)));
        moves.see(List.of(owning("a", 0, 1)));
        assertThat(moves.isMoving(1)).isFalse();
    }
}
