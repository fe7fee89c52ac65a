package dev.freshet.examples.fraud;

import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.scenario.Scenario;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;

/**
 * {@link Traffic}, and for the last two days an attack that the model has never seen. Stolen cards each buy one gift card of
 * just under 50 at one of a few new terminals, which looks ordinary for every card.
 */
public final class GiftCardAttack implements Scenario {
    private static final int IN_HISTORY = 120;
    private static final Duration SPAN = Duration.ofDays(2);

    private final Traffic traffic;
    private final Random random;
    private long payments;
    private long ticks;

    public GiftCardAttack(long seed) {
        traffic = new Traffic(seed);
        random = new Random(seed);
    }

    @Override
    public List<Message> history(Instant end) {
        List<Message> events = new ArrayList<>(traffic.history(end));
        for (int left = IN_HISTORY; left > 0; left--) {
            events.add(purchase(end.minus(SPAN.multipliedBy(left).dividedBy(IN_HISTORY))));
        }
        events.sort(Comparator.comparing(Message::at));
        return events;
    }

    @Override
    public List<Message> live(Instant now) {
        List<Message> events = new ArrayList<>(traffic.live(now));
        if (ticks++ % 8 == 5) {
            events.add(purchase(now));
        }
        return events;
    }

    @Override
    public Call sample() {
        return traffic.sample();
    }

    private Message purchase(Instant at) {
        return Message.of(
                "payments",
                at,
                "\"id\":\"g%d\",\"card_id\":%d,\"terminal_id\":%d,\"amount\":49.%d,\"fraud\":true",
                ++payments,
                1 + random.nextInt(Traffic.CARDS),
                901 + random.nextInt(5),
                90 + random.nextInt(10));
    }
}
