package dev.freshet.examples.laundering;

import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.scenario.Scenario;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;

/** Ordinary accounts that pay a few others each, and a ring: account 1 pays the mules 10 to 21, who pay account 2. */
public final class Transfers implements Scenario {
    private static final int MULES = 12;
    private static final int FIRST_MULE = 10;
    private static final int ORDINARY = 200;
    private static final int FIRST_ORDINARY = 100;

    private final Random random = new Random(1);
    private long moments;

    @Override
    public List<Message> history(Instant end) {
        return replay(List.of(), 600, Duration.ofSeconds(20), end);
    }

    @Override
    public List<Message> live(Instant now) {
        long moment = moments++;
        long mule = FIRST_MULE + moment / 10 % MULES;
        int payer = random.nextInt(ORDINARY);
        int payee = (payer + 1 + random.nextInt(3)) % ORDINARY;
        return List.of(
                switch ((int) (moment % 10)) {
                    case 0 -> transfer(now, 1, mule, 950);
                    case 5 -> transfer(now, mule, 2, 900);
                    default -> transfer(now, FIRST_ORDINARY + payer, FIRST_ORDINARY + payee, 20 + random.nextInt(1000));
                });
    }

    private Message transfer(Instant at, long payer, long payee, int amount) {
        return Message.of(
                "transfers", at, "\"id\":%d,\"payer\":%d,\"payee\":%d,\"amount\":%d", moments, payer, payee, amount);
    }

    @Override
    public Call sample() {
        return new Call("/v1/features", "{\"service\":\"account\",\"entities\":[{\"account\":10}]}");
    }
}
