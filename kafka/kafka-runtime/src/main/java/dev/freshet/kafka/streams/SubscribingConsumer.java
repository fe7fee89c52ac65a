package dev.freshet.kafka.streams;

import dev.freshet.engine.control.ControlView;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.serialization.Deserializer;

/**
 * Leaves out of its subscription the topics that wait for a cut. An instance that does not know a topic cannot be given its
 * partitions, so none reads it until all know it.
 */
class SubscribingConsumer extends WakingConsumer {
    private final ControlView control;
    private Runnable subscription = () -> {};
    private Set<String> unread = Set.of();

    SubscribingConsumer(
            Map<String, Object> settings, Deserializer<byte[]> keys, Predicate<String> isSource, TaskSetup setup) {
        super(settings, keys, isSource, setup);
        control = setup.engine().control();
    }

    @Override
    public void subscribe(Pattern topics, ConsumerRebalanceListener listener) {
        subscription = () -> {
            unread = control.assignment().standing().unreadTopics();
            super.subscribe(
                    unread.isEmpty()
                            ? topics
                            : Pattern.compile(unread.stream()
                                    .map(Pattern::quote)
                                    .collect(Collectors.joining("|", "(?!(?:", ")$)(?:" + topics + ")"))),
                    listener);
        };
        subscription.run();
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        if (!unread.isEmpty() && !control.assignment().standing().unreadTopics().containsAll(unread)) {
            subscription.run();
        }
        return super.poll(timeout);
    }
}
