package dev.freshet.serving.training;

import dev.freshet.api.Pipeline;
import dev.freshet.decoding.Formats;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.files.FileException;
import dev.freshet.formats.RegistrySettings;
import dev.freshet.formats.WireFormats;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.offline.replay.Replay;
import dev.freshet.offline.replay.TopicEvents;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.settings.InstanceSettings;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * An instance's long tables. They must not starve its reads, so it makes one at a time, on one {@linkplain Pace paced} thread and in an
 * eighth of the heap. They touch none of its stores.
 */
public final class TrainingCalls {

    private static final int MOST_WAITING = 4;
    private static final long HEAP = Runtime.getRuntime().maxMemory() / 8;

    private final Pipeline pipeline;
    private final Deployment deployment;
    private final @Nullable RegistrySettings registry;
    private final Semaphore places = new Semaphore(1 + MOST_WAITING);
    private final Semaphore turn = new Semaphore(1, true);

    public TrainingCalls(InstanceSettings settings, Deployment deployment) {
        pipeline = settings.pipeline();
        registry = settings.registry();
        this.deployment = deployment;
    }

    public void trainingSet(TrainingRequest request, TableCaller caller) {
        Plan plan = TableWork.planFor(Plan.of(pipeline), request);
        inTurn(
                plan,
                caller,
                (work, existing) -> work.trainingSet(request, new Topics(existing, new WireFormats(plan, registry))));
    }

    public void labels(String scorer, Instant asOf, TableCaller caller) {
        inTurn(Plan.of(pipeline), caller, (work, existing) -> work.labels(scorer, asOf, existing.deployment()));
    }

    private void inTurn(Plan plan, TableCaller caller, BiConsumer<TableWork, Inspection> job) {
        if (!places.tryAcquire()) {
            throw RequestException.tryAgain(
                    "this instance makes a training set, and " + MOST_WAITING + " more wait; try again");
        }
        try {
            while (!turn.tryAcquire(250, TimeUnit.MILLISECONDS)) {
                caller.requirePresent();
                caller.progress("Waiting", 0, 0, "for another training set");
            }
            // Parallel streams stay in the pool that starts them.
            ForkJoinPool thread = new ForkJoinPool(1);
            try (Inspection existing = new Inspection(deployment, deployment.version())) {
                CompletableFuture.runAsync(
                                () -> job.accept(new TableWork(plan, caller, HEAP, new Pace(caller)), existing), thread)
                        .join();
            } catch (CompletionException failure) {
                throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
            } finally {
                thread.shutdown();
                turn.release();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw RequestException.tryAgain("this instance is stopping; try again");
        } catch (FileException full) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "this is too much for an instance, so run 'freshet training-set': " + full.getMessage());
        } catch (KafkaException | StartupException unreadable) {
            throw RequestException.tryAgain("Kafka failed: " + Messages.rootCause(unreadable));
        } finally {
            places.release();
        }
    }

    private record Topics(Inspection deployment, Formats formats) implements History {

        @Override
        public void read(Replay replay, List<SourcePlan> sources, Consumer<String> warnings) {
            TopicEvents events = new TopicEvents(replay, formats, deployment.deployment(), deployment);
            sources.forEach(events::read);
            events.warn(warnings);
        }
    }
}
