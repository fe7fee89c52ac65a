package dev.freshet.benchmarks.ingest;

import dev.freshet.benchmarks.Broker;
import java.util.List;

/**
 * One contestant's run: it warms up on the first transactions, and is timed on those that follow.
 *
 * @param name of its topic, and of its deployment
 * @param sent both parts
 */
record Race(Broker broker, String name, List<Transaction> sent) {

    /** The topic that the rival of this name writes its scores to. */
    static String scoresOf(String name) {
        return name + "-scores";
    }

    /** The transactions whose answers are checked. They end before the last, whose windows a rival may not have closed.
     */
    List<Transaction> checked() {
        return sent.subList(sent.size() - 3000, sent.size() - 1000);
    }

    /** All that the windows of the checked transactions can hold. */
    List<Transaction> recent() {
        long from = checked().get(0).time() - 38 * Transaction.DAY;
        return sent.stream().filter(transaction -> transaction.time() > from).toList();
    }
}
