package dev.freshet.serving.calls;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatcherTest {
    @Test
    void whatComesMeanwhileIsOneBatchInOrder() {
        List<Runnable> started = new ArrayList<>();
        List<List<Integer>> batches = new ArrayList<>();
        Batcher<Integer> batcher = new Batcher<>(started::add, 1, 1, batches::add);
        IntStream.range(0, 300).forEach(batcher::add);

        assertThat(started).hasSize(1);
        started.get(0).run();
        assertThat(batches)
                .containsExactly(
                        IntStream.range(0, 256).boxed().toList(),
                        IntStream.range(256, 300).boxed().toList());
        batcher.add(300);
        assertThat(started).hasSize(2);
    }

    @Test
    void aStuckBatchHoldsUpNoLaterOne() throws InterruptedException {
        BlockingQueue<List<String>> begun = new LinkedBlockingQueue<>();
        Semaphore peer = new Semaphore(0);
        Batcher<String> batcher = new Batcher<>(work -> new Thread(work).start(), 1, 3, batch -> {
            begun.add(batch);
            peer.acquireUninterruptibly();
        });
        try {
            for (String item : List.of("a", "b", "c")) {
                batcher.add(item);
                assertThat(begun.take()).containsExactly(item);
            }
        } finally {
            peer.release(3);
        }
    }
}
