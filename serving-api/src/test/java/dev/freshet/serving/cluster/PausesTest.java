package dev.freshet.serving.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.serving.settings.ServingTiming;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class PausesTest {
    private final AtomicLong clock = new AtomicLong(50_000);

    @Test
    void aPauseCountsFromItsEndAlsoBeforeTheNextTick() {
        Pauses pauses = new Pauses(clock::get, () -> true, ServingTiming.DEFAULT);
        pauses.tick();
        clock.addAndGet(900);
        pauses.tick();
        assertThat(pauses.passedOverUntil()).isNegative();

        clock.set(60_000);
        assertThat(pauses.passedOverUntil()).isEqualTo(63_000);
        pauses.tick();
        clock.addAndGet(500);
        pauses.tick();
        assertThat(pauses.passedOverUntil()).isEqualTo(63_000);
    }

    @Test
    void nobodyPassesOverALoneInstance() {
        Pauses pauses = new Pauses(clock::get, () -> false, ServingTiming.DEFAULT);
        pauses.tick();
        clock.set(60_000);
        assertThat(pauses.passedOverUntil()).isNegative();
    }
}
