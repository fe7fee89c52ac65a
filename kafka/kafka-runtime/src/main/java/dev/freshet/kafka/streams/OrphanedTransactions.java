package dev.freshet.kafka.streams;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.Engine;
import dev.freshet.error.Messages;
import dev.freshet.kafka.topic.Deployment;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Aborts the open transactions of instances that the group has given up. Until then no stage can read past them, and
 * the brokers would take up to 15 s longer. Aborting is always safe: it is what their time-out does.
 */
final class OrphanedTransactions {
    private static final Logger LOG = LoggerFactory.getLogger(OrphanedTransactions.class);
    private static final String INFIX = "-instance-";

    private final Admin admin;
    private final Deployment deployment;
    private final String instance;
    private final Engine engine;
    private final Pattern ofVersion;
    private Future<?> check = CompletableFuture.completedFuture(null);
    private long checkedAt;
    private volatile boolean warned;

    OrphanedTransactions(Admin admin, Deployment deployment, String instance, Engine engine) {
        this.admin = admin;
        this.deployment = deployment;
        this.instance = instance;
        this.engine = engine;
        ofVersion = Pattern.compile(Pattern.quote(deployment.applicationId() + INFIX) + "([0-9a-f-]{36})\\.\\d+");
    }

    /** A stream thread's producer settings, with a transactional id that names its instance as the group does. */
    Map<String, Object> named(Map<String, Object> settings) {
        String given = String.valueOf(settings.get(ProducerConfig.TRANSACTIONAL_ID_CONFIG));
        Map<String, Object> named = new HashMap<>(settings);
        named.put(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                deployment.applicationId() + INFIX + instance + "." + given.substring(given.lastIndexOf('-') + 1));
        return named;
    }

    /** Starts a check if the pipeline has stood still for a while. It is for one thread, and does not wait. */
    void abortIfStalled() {
        long now = engine.context().now();
        long stalled = now - deployment.timing().sessionTimeout().toMillis() / 2;
        if (!check.isDone()
                || now - checkedAt < deployment.timing().orphanInterval().toMillis()
                || !engine.progress().stored().isBehind(stalled)) {
            return;
        }
        checkedAt = now;
        check = admin.listTransactions(new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING)))
                .all()
                .toCompletionStage()
                .thenCompose(this::abortOrphans)
                .whenComplete((done, failure) -> warnOnce(failure))
                .toCompletableFuture();
    }

    /** The group is asked second, so an instance that has only just joined is in it. */
    private CompletionStage<@Nullable Void> abortOrphans(Collection<TransactionListing> open) {
        List<Matcher> ours = open.stream()
                .map(transaction -> ofVersion.matcher(transaction.transactionalId()))
                .filter(Matcher::matches)
                .toList();
        if (ours.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return admin.describeConsumerGroups(List.of(deployment.applicationId()))
                .all()
                .toCompletionStage()
                .thenCompose(groups -> {
                    ConsumerGroupDescription group = requireNonNull(groups.get(deployment.applicationId()));
                    // A user's own group.instance.id would make every instance seem gone.
                    List<String> orphans = !isMember(instance, group)
                            ? List.of()
                            : ours.stream()
                                    .filter(id -> !isMember(id.group(1), group))
                                    .map(Matcher::group)
                                    .toList();
                    if (orphans.isEmpty()) {
                        return CompletableFuture.completedFuture(null);
                    }
                    LOG.info("Aborting the transactions of instances that have left the group: {}", orphans);
                    return admin.fenceProducers(orphans).all().toCompletionStage();
                });
    }

    private static boolean isMember(String instance, ConsumerGroupDescription group) {
        return group.members().stream()
                .anyMatch(member -> member.groupInstanceId().orElse("").startsWith(instance));
    }

    private void warnOnce(@Nullable Throwable failure) {
        if (failure != null && !warned && !(failure.getCause() instanceof RetriableException)) {
            warned = true;
            LOG.warn(
                    "Cannot abort the transactions of failed instances, so a failover waits for their time-out: {}",
                    Messages.rootCause(failure));
        }
    }
}
