package dev.freshet.benchmarks.ingest;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The right answers, by brute force. */
public final class Oracle {
    private final Map<Long, List<Transaction>> byCustomer;
    private final Map<Long, List<Transaction>> byTerminal;

    public Oracle(List<Transaction> sent) {
        byCustomer = sent.stream().collect(Collectors.groupingBy(Transaction::customer));
        byTerminal = sent.stream().collect(Collectors.groupingBy(Transaction::terminal));
    }

    /**
     * The twelve windowed features at a transaction's time, by name.
     *
     * @param lastTie the greatest id that counts among transactions of that time
     * @param delayDays of the terminal's windows
     */
    public Map<String, Double> features(Transaction at, long lastTie, int delayDays) {
        Map<String, Double> features = new HashMap<>();
        for (int days : Transaction.WINDOW_DAYS) {
            var amounts = window(requireNonNull(byCustomer.get(at.customer())), at.time(), days)
                    .filter(other -> other.time() < at.time() || other.id() <= lastTie)
                    .mapToDouble(Transaction::amount)
                    .summaryStatistics();
            var labels = window(
                            requireNonNull(byTerminal.get(at.terminal())),
                            at.time() - delayDays * Transaction.DAY,
                            days)
                    .mapToDouble(Transaction::fraud)
                    .summaryStatistics();
            features.put("customer_count_" + days + "d", (double) amounts.getCount());
            features.put("customer_mean_" + days + "d", amounts.getAverage());
            features.put("terminal_count_" + days + "d", (double) labels.getCount());
            features.put("terminal_risk_" + days + "d", labels.getAverage());
        }
        return features;
    }

    /** Whether its customer has no other transaction within so many milliseconds. */
    public boolean isAlone(Transaction at, long apart) {
        return requireNonNull(byCustomer.get(at.customer())).stream()
                .allMatch(other -> other.id() == at.id() || Math.abs(other.time() - at.time()) > apart);
    }

    /** The sum of all those features over some transactions, with every tie counted, as the rivals' windows do. */
    double checksum(List<Transaction> checked, int delayDays) {
        return checked.stream()
                .flatMap(at -> features(at, Long.MAX_VALUE, delayDays).values().stream())
                .mapToDouble(value -> value)
                .sum();
    }

    public static boolean agree(double expected, double actual) {
        return Math.abs(expected - actual) <= 1e-9 * Math.max(1, Math.abs(expected));
    }

    private static Stream<Transaction> window(List<Transaction> ofKey, long end, int days) {
        return ofKey.stream().filter(other -> end - days * Transaction.DAY < other.time() && other.time() <= end);
    }
}
