package dev.freshet.examples.fraud;

import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.scenario.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Made-up events for the {@link Fraud} pipeline, the same for the same seed and times.
 *
 * <p>Cards pay at a few favourite terminals. Three kinds of fraud are mixed in: a burst of tiny payments that tests a
 * card, a spree with a stolen one, and payments at a crooked terminal. Most fraud is disputed a day or two later. Each
 * payment has a field {@code fraud} with the truth, which the pipeline ignores and the training script reads.
 */
public final class Traffic implements Scenario {
    private static final int DEMO_DAYS = 32;

    private record Card(long id, double usualAmount, double paymentsPerDay, List<Integer> favourites) {}

    static final int CARDS = 2000;
    private static final int TERMINALS = 600;
    private static final int CROOKED_TERMINALS = 6;
    private static final long DAY = Duration.ofDays(1).toMillis();

    private final Random random;
    private final List<Card> cards = new ArrayList<>();
    private final PriorityQueue<Message> planned =
            new PriorityQueue<>(Comparator.comparing(Message::at).thenComparing(Message::json));
    private long payments;
    private long ticks;

    public Traffic(long seed) {
        random = new Random(seed);
        for (long id = 1; id <= CARDS; id++) {
            List<Integer> favourites =
                    random.ints(4, CROOKED_TERMINALS + 1, TERMINALS).boxed().toList();
            cards.add(new Card(id, 30 * spread(0.6), 0.7 * spread(0.9), favourites));
        }
    }

    /** The events of some days up to an instant, in time order. Call it once, before {@link #live}. */
    public List<Message> history(int days, Instant end) {
        long span = days * DAY;
        Instant start = end.minusMillis(span);
        for (Card card : cards) {
            profile(card, start);
            for (long i = Math.round(card.paymentsPerDay() * days); i > 0; i--) {
                Instant at = start.plusMillis(random.nextLong(span));
                honest(card, at);
                if (random.nextInt(25) == 0) {
                    honest(card, at.plusSeconds(20 + random.nextInt(200)));
                }
            }
        }
        for (int i = 0; i < 16 * days; i++) {
            fraud(start.plusMillis(random.nextLong(span)));
        }
        return dueBy(end);
    }

    @Override
    public List<Message> history(Instant end) {
        return history(DEMO_DAYS, end);
    }

    @Override
    public Call sample() {
        return new Call("/v1/features", "{\"service\":\"card\",\"entities\":[{\"card_id\":8}]}");
    }

    @Override
    public List<Message> live(Instant now) {
        // Cards take turns, so that none looks busy merely because the demo is.
        honest(cards.get((int) (ticks * 7 % CARDS)), now);
        if (ticks++ % 16 == 3) {
            fraud(now);
        }
        return dueBy(now);
    }

    private void profile(Card card, Instant at) {
        String json = String.format(
                Locale.ROOT,
                "{\"at\":\"%s\",\"card_id\":%d,\"age_days\":%d,\"embedding\":[%.3f,%.3f,%.3f,%.3f]}",
                at,
                card.id(),
                30 + random.nextInt(2000),
                Math.log(card.usualAmount() / 30),
                Math.log(card.paymentsPerDay()),
                random.nextGaussian(),
                random.nextGaussian());
        planned.add(new Message("profiles", at, json));
    }

    private void honest(Card card, Instant at) {
        int terminal = random.nextInt(8) == 0
                ? 1 + random.nextInt(TERMINALS)
                : card.favourites().get(random.nextInt(4));
        pay(card, at, terminal, card.usualAmount() * spread(0.5), false);
    }

    private void fraud(Instant at) {
        Card victim = cards.get(random.nextInt(CARDS));
        int terminal = 1 + random.nextInt(TERMINALS);
        switch (random.nextInt(4)) {
            case 0 ->
                IntStream.range(0, 4 + random.nextInt(4))
                        .forEach(i -> pay(victim, at.plusMillis(600L * i), terminal, 1.5 * spread(0.5), true));
            case 1 ->
                IntStream.range(0, 1 + random.nextInt(3))
                        .forEach(i -> pay(
                                victim,
                                at.plusSeconds(2L * i),
                                terminal,
                                7 * victim.usualAmount() * spread(0.4),
                                true));
            default ->
                pay(victim, at, 1 + random.nextInt(CROOKED_TERMINALS), 2 * victim.usualAmount() * spread(0.5), true);
        }
    }

    private void pay(Card card, Instant at, int terminal, double amount, boolean fraud) {
        long number = ++payments;
        planned.add(new Message(
                "payments",
                at,
                String.format(
                        Locale.ROOT,
                        "{\"id\":\"p%d\",\"at\":\"%s\",\"card_id\":%d,\"terminal_id\":%d,\"amount\":%.2f,\"fraud\":%b}",
                        number,
                        at,
                        card.id(),
                        terminal,
                        amount,
                        fraud)));
        if (random.nextDouble() < (fraud ? 0.7 : 0.002)) {
            Instant disputedAt = at.plusMillis(DAY + random.nextLong(DAY));
            planned.add(new Message(
                    "chargebacks",
                    disputedAt,
                    String.format(
                            Locale.ROOT,
                            "{\"id\":\"c%d\",\"at\":\"%s\",\"terminal_id\":%d}",
                            number,
                            disputedAt,
                            terminal)));
        }
    }

    /** A factor around 1, log-normally distributed. */
    private double spread(double sigma) {
        return Math.exp(sigma * random.nextGaussian());
    }

    private List<Message> dueBy(Instant end) {
        List<Message> due = new ArrayList<>();
        while (!planned.isEmpty() && !planned.element().at().isAfter(end)) {
            due.add(planned.remove());
        }
        return due;
    }

    /**
     * Writes 90 days of history to the folder given, as a JSON Lines file for each source. The training script uses it.
     */
    public static void main(String[] arguments) throws IOException {
        Map<String, List<String>> lines = new Traffic(1)
                .history(90, Instant.parse("2024-04-01T00:00:00Z")).stream()
                        .collect(Collectors.groupingBy(
                                Message::source, Collectors.mapping(Message::json, Collectors.toList())));
        for (Map.Entry<String, List<String>> source : lines.entrySet()) {
            Files.write(Path.of(arguments[0], source.getKey() + ".jsonl"), source.getValue());
        }
    }
}
